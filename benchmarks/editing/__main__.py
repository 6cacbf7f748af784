"""The quality of edits on singers and songs that were not trained or tuned on."""

import tempfile
from itertools import product
from pathlib import Path

from benchmarks.editing.quality import PARTS, Bench
from benchmarks.windows import arguments


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("ravdess", type=Path, help="RAVDESS's songs, a folder for each singer")
    parser.add_argument("songs", type=Path, help="UltraStar songs, each a folder with song.txt and audio.*")
    parser.add_argument("music", type=Path, help="instrumental Ogg files")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--engines", nargs="+", default=["stems"], help="each gets the same edits")
    parser.add_argument("--show", action="store_true", help="print each line beside its transcript")
    options = parser.parse_args()
    for name, engine in product(options.parts, options.engines):
        with tempfile.TemporaryDirectory() as scratch:
            folders = options.data, options.ravdess, options.songs, options.music
            bench, (title, measure) = Bench(*folders, options.split, Path(scratch), options.show, engine), PARTS[name]
            bench.report(f"{title}, by {engine}", measure(bench))


if __name__ == "__main__":
    main()
