"""Finding a machine, pairing with it, and who is kept out."""

import json
import socket
import ssl
import stat
import subprocess
from contextlib import closing
from http.client import HTTPSConnection

import pytest
from spake2 import SPAKE2_A

from bridge.protocol import Message, read_message, unpack
from bridge.settings import DEFAULT_PORT, SHARE_PORT
from bridge.studio.pairing import MOST_TRIES
from bridge.studio.partner import Partner, Unreachable
from bridge.studio.secret import Secret, own_name, terms
from models.errors import InputError
from tests.daws.reaper import running_reaper
from tests.daws.songs import VOCAL, chords, last_request, lua
from tests.waiting import eventually

pytestmark = pytest.mark.remote


def as_stranger(tower, method, path, body=b"", token=""):
    tls = ssl.create_default_context()
    tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
    with closing(HTTPSConnection(tower.address, SHARE_PORT, context=tls, timeout=10)) as connection:
        connection.request(method, path, body, {"Authorization": f"Bearer {token}"})
        response = connection.getresponse()
        return response.status, response.read()


def listening(machine):
    """The ports that are open beyond loopback."""
    rows = machine.inside(subprocess.check_output, ["ss", "--no-header", "-ltun"]).decode().splitlines()
    addresses = [row.split()[4].rpartition(":") for row in rows]
    assert ("127.0.0.1", ":", str(DEFAULT_PORT)) in addresses
    return {int(port) for host, _, port in addresses if host != "127.0.0.1"}


def test_without_share_nothing_is_announced_or_open(machines):
    tower, laptop = machines
    assert "without --share" in tower.songbridge("serve", "--allow", laptop.address)
    with tower.serving():
        assert listening(tower) == set()
        assert "no machine is sharing itself" in laptop.songbridge("pair", "--code", "1234-5678")
        assert "cannot be reached" in laptop.songbridge("pair", tower.address, "--code", "1234-5678")


def test_a_machine_is_found_paired_with_once_found_again_elsewhere_and_revoked(machines):
    tower, laptop = machines
    with tower.serving("--share"):
        assert listening(tower) == {SHARE_PORT, 5353}
        assert f"Paired with {own_name()}" in laptop.songbridge("pair", "--code", used := tower.code)
        assert "it is not the one that" in laptop.songbridge("pair", tower.address, "--code", used)
        assert "may send jobs here" in tower.songbridge("pairings")
    token = Partner.load(laptop.settings).token
    assert all(token not in path.name + path.read_text() for path in tower.settings.studio.rglob("*.*"))
    for key in (laptop.settings.partner, tower.settings.studio / "identity.pem"):
        assert stat.S_IMODE(key.stat().st_mode) == 0o600
    with tower.serving("--share", "--share-port", "7700"):
        assert f"is ready at {tower.address}" in laptop.songbridge("pairings")
        assert "no longer paired" in tower.songbridge("unpair", own_name().upper())
        moved = Partner.load(laptop.settings).model_copy(update={"port": 7700})
        assert "no longer paired" in laptop.inside(moved.state)
        assert "Paired" in laptop.songbridge("pair", f"{tower.address}:7700", "--code", tower.code.replace("-", " "))
        assert "no longer paired" in laptop.songbridge("unpair", own_name())
        assert "No machine" in laptop.songbridge("pairings") and "No machine" in tower.songbridge("pairings")


def test_strangers_are_refused_and_wrong_codes_lock_pairing_for_a_while(machines):
    tower, laptop = machines
    with tower.serving("--share"):
        for method, path in (("POST", "/jobs"), ("GET", "/pairing"), ("PUT", "/pairing"), ("DELETE", "/pairing")):
            assert laptop.inside(as_stranger, tower, method, path, b"name", "0" * 64)[0] == 401
        with pytest.raises(ConnectionRefusedError):
            laptop.inside(socket.create_connection, (tower.address, DEFAULT_PORT))
        with laptop.inside(socket.create_connection, (tower.address, SHARE_PORT), 10) as plain:
            plain.sendall(b"POST /jobs HTTP/1.1\r\n\r\n")
            assert b"HTTP" not in plain.recv(100)

        # One who stands between shows the guest another certificate, and so even the right code is of no use.
        side = SPAKE2_A(**terms(tower.code, "f" * 64))
        offer = json.loads(laptop.inside(as_stranger, tower, "POST", "/pairing", side.start())[1])
        secret = Secret.of(side.finish(bytes.fromhex(offer["message"])))
        assert secret.proof != offer["proof"]
        assert laptop.inside(as_stranger, tower, "PUT", "/pairing", b"name", secret.token)[0] == 401

        host = Partner.at(tower.address)
        for guess in range(MOST_TRIES - 1):
            with pytest.raises(InputError, match="not the one that"):
                laptop.inside(host.paired, f"{(int(tower.code.replace('-', '')) + 1 + guess) % 10**8:08}")
        with pytest.raises(InputError, match=r"too many wrong codes; try again in \d+ seconds"):
            laptop.inside(host.paired, tower.code)
        assert "No machine" in tower.songbridge("pairings")


def test_another_machine_at_the_partners_address_is_told_nothing(machines):
    tower, laptop = machines
    with tower.serving("--share"):
        partner = laptop.inside(Partner.at(tower.address).paired, tower.code)
    (tower.settings.studio / "identity.pem").unlink()
    with tower.serving("--share"), pytest.raises(Unreachable, match="is not the machine that was paired"):
        laptop.inside(partner.reached)


def test_an_allowed_controller_presses_the_daws_actions_and_no_other_is_heard(machines, tmp_path):
    tablet, laptop = machines
    tablet.ip("address add 10.77.0.9/24 dev cable")

    def controller(address):
        own = socket.socket(type=socket.SOCK_DGRAM)
        own.bind((address, 0))
        own.connect((laptop.address, SHARE_PORT))
        own.settimeout(10)
        return own

    def reply(own):
        ((address, _, arguments),) = unpack(own.recv(4096))
        return read_message(address, arguments).values

    with (
        laptop.serving("--share", "--allow", tablet.address),
        running_reaper(7, laptop.settings, tmp_path / "reaper") as reaper,
        tablet.inside(controller, tablet.address) as allowed,
        tablet.inside(controller, "10.77.0.9") as other,
    ):
        reaper.run(f"""t.open({lua(str(tmp_path / "song.rpp"))}, {{{{0, 100}}}})
            t.item("Piano", 0, 16, {lua(chords("C Am F G"))}, {{selected = true}})""")
        reaper.do("draft", ["", "", "", "no_lyrics; no_sing; range=C3-C4"])
        reaper.run("t.status = {}")
        other.send(Message("draft", {"takes": 5}).encode(1))
        allowed.send(Message("draft", {"takes": 5, "lyrics": "/etc/hostname"}).encode(1))
        assert reply(allowed)["field"] == "lyrics"
        for value in (0.0, 1.0):
            allowed.send(Message("draft").encode(value))
        reaper.until("Wrote 1 take")
        assert reply(allowed) == {"daw": "REAPER"} and last_request(laptop.settings)["range"] == [48, 60]
        eventually(lambda: reaper.view(VOCAL)[0]["takes"] == 2, patience=10)
        other.setblocking(False)
        with pytest.raises(BlockingIOError):
            other.recv(4096)
