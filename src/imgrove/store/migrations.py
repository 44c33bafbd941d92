"""The tables. A released migration never changes: add another to the end of its list."""

LIBRARY = [
    (
        "CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
        """CREATE TABLE images (
            id INTEGER PRIMARY KEY,
            digest BLOB NOT NULL UNIQUE,
            width INTEGER NOT NULL,
            height INTEGER NOT NULL
        )""",
        """CREATE TABLE files (
            path BLOB PRIMARY KEY,
            size INTEGER NOT NULL,
            modified INTEGER NOT NULL,
            image INTEGER REFERENCES images,
            problem TEXT,
            present INTEGER NOT NULL
        ) WITHOUT ROWID""",
        "CREATE INDEX files_by_image ON files (image, present)",
        "CREATE TABLE spaces (name TEXT NOT NULL UNIQUE, recipe TEXT NOT NULL)",
        """CREATE TABLE groupings (
            uid TEXT PRIMARY KEY,
            name TEXT NOT NULL UNIQUE,
            settings TEXT NOT NULL
        )""",
        """CREATE TABLE rounds (
            uid TEXT PRIMARY KEY,
            grouping TEXT NOT NULL REFERENCES groupings ON DELETE CASCADE,
            number INTEGER NOT NULL,
            author TEXT NOT NULL,
            time TEXT NOT NULL,
            action TEXT NOT NULL,
            details TEXT NOT NULL,
            images INTEGER NOT NULL,
            moved BLOB NOT NULL,
            UNIQUE (grouping, number)
        )""",
        """CREATE TABLE records (
            round TEXT NOT NULL REFERENCES rounds,
            position INTEGER NOT NULL,
            image INTEGER NOT NULL,
            cluster INTEGER NOT NULL,
            kind TEXT NOT NULL CHECK (kind IN ('confirmed', 'accepted', 'excluded', 'hint')),
            PRIMARY KEY (round, position)
        ) WITHOUT ROWID""",
    ),
]

THUMBNAILS = [
    ("CREATE TABLE thumbnails (image INTEGER PRIMARY KEY, jpeg BLOB NOT NULL)",),
]
