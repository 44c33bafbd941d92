"""The only code that knows the disk format. `docs/store.md` describes it."""
