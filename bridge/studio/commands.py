"""The commands that pair machines and part them. Each imports what it needs when it runs."""

import argparse
import sys

from bridge.settings import Settings
from models.errors import InputError
from models.versions import refuse_later


def add_commands(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    command = commands.add_parser("pair", help="Pass heavy jobs to a machine that runs `serve --share`.")
    command.add_argument("address", nargs="?", metavar="ADDRESS[:PORT]", help="default: it is looked for")
    command.add_argument("--code", metavar="DIGITS", help="the one that it shows (default: you are asked)")
    command.set_defaults(run=_pair)

    commands.add_parser("pairings", help="List the machines that this one is paired with.").set_defaults(run=_pairings)

    command = commands.add_parser("unpair", help="End a pairing, from either side.")
    command.add_argument("name", help="as `pairings` lists it")
    command.set_defaults(run=_unpair)


def _pair(settings: Settings, address: str | None, code: str | None) -> int:
    from bridge.studio.partner import Partner, Unreachable

    refuse_later(settings.partner, "pair")  # now, or the code would be spent
    try:
        partner = Partner.at(address) if address else Partner.found()
        if not (code or sys.stdin.isatty()):
            raise InputError("code", f"it is missing; give the one that {partner.name} shows")
        partner = partner.paired(code or input(f"The code that {partner.name} shows: "))
    except Unreachable as error:
        raise InputError(
            "address", f"{error}; check that it runs `songbridge serve --share`, and its firewall"
        ) from None
    partner.save(settings)
    print(f"Paired with {partner.name}, which will now do the editing, composing and separating.")
    return 0


def _pairings(settings: Settings) -> int:
    from bridge.studio.guests import Guests
    from bridge.studio.partner import Partner

    partner = Partner.load(settings) if settings.partner.exists() else None
    rows = [f"{partner.name}: does this machine's heavy jobs, and {partner.state()}"] if partner else []
    rows += [f"{guest.name}: may send jobs here, since {guest.since}" for guest in Guests(settings).all()]
    print("\n".join(rows) or "No machine is paired with this one.")
    return 0


def _unpair(settings: Settings, name: str) -> int:
    from bridge.studio.guests import Guests
    from bridge.studio.partner import Partner

    partner = Partner.load(settings) if settings.partner.exists() else None
    was_guest = Guests(settings).revoke_named(name)
    if partner and partner.name.casefold() == name.casefold():
        partner.leave()
        settings.partner.unlink()
    elif not was_guest:
        raise InputError(
            "name", f"{name!r} is not paired with this machine; `songbridge pairings` lists those that are"
        )
    print(f"{name} is no longer paired with this machine.")
    return 0
