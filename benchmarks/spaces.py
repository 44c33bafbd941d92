"""Indexing speed of feature spaces, each beside the default embedding in the same run."""

import tempfile

from common import arguments, timed

from imgrove import Library
from imgrove.features import DEFAULT_SPACE


def rate(folder, spaces):
    """Images a second for a whole update, learning any dictionary included."""
    with tempfile.TemporaryDirectory() as store:
        library = Library.open(folder, store)
        _, seconds = timed(library.update, spaces, progress=False)
        return len(library) / seconds


def main():
    parser = arguments(__doc__)
    parser.add_argument("--collection", default="wang")
    parser.add_argument("spaces", nargs="+", help="join spaces with + to index them together")
    args = parser.parse_args()
    folder = args.data / args.collection
    sets = [[DEFAULT_SPACE], *(name.split("+") for name in args.spaces)]
    for spaces in sets:  # loads and compiles
        rate(min(path for path in folder.iterdir() if path.is_dir()), spaces)
    rates = [rate(folder, spaces) for spaces in sets]
    for spaces, own in zip(sets, rates, strict=True):
        print(f"{'+'.join(spaces):24} {own:7.1f} images/s  {own / rates[0]:5.2f}x")


if __name__ == "__main__":
    main()
