"""The tables, by format version. A released migration never changes: add the next version."""

LIBRARY = {
    2: (
        "CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
        """CREATE TABLE images (
            id INTEGER PRIMARY KEY,
            digest BLOB NOT NULL UNIQUE,
            width INTEGER NOT NULL,
            height INTEGER NOT NULL,
            pixels BLOB,
            captured TEXT,
            batch INTEGER NOT NULL DEFAULT 1
        )""",
        "CREATE INDEX images_by_pixels ON images (pixels)",
        "CREATE TABLE aliases (digest BLOB PRIMARY KEY, image INTEGER NOT NULL REFERENCES images)",
        "CREATE TABLE edits (new INTEGER PRIMARY KEY, old INTEGER NOT NULL)",
        "CREATE TABLE forgotten (image INTEGER PRIMARY KEY)",
        """CREATE TABLE files (
            path BLOB NOT NULL,
            size INTEGER NOT NULL,
            modified INTEGER NOT NULL,
            image INTEGER REFERENCES images,
            problem TEXT,
            present INTEGER NOT NULL,
            page INTEGER NOT NULL,
            twin INTEGER NOT NULL,
            PRIMARY KEY (path, page)
        ) WITHOUT ROWID""",
        "CREATE INDEX files_by_image ON files (image, present)",
        "CREATE TABLE spaces (name TEXT NOT NULL UNIQUE, recipe TEXT NOT NULL)",
        "CREATE TABLE tables (name TEXT PRIMARY KEY, key TEXT NOT NULL, content BLOB NOT NULL)",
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
    3: (
        "ALTER TABLE images ADD levels BLOB",
        "CREATE INDEX deep_images ON images (id) WHERE levels IS NOT NULL",
        "ALTER TABLE images ADD decoder INTEGER NOT NULL DEFAULT 1",
        "CREATE INDEX images_by_decoder ON images (decoder)",
        "ALTER TABLE files ADD paired INTEGER NOT NULL DEFAULT 0",
        "UPDATE files SET paired = 1 WHERE twin",
        "ALTER TABLE rounds ADD received INTEGER NOT NULL DEFAULT 0",
    ),
}

THUMBNAILS = {
    2: (
        "CREATE TABLE thumbnails (image INTEGER PRIMARY KEY, jpeg BLOB NOT NULL)",
        "CREATE INDEX thumbnails_by_image ON thumbnails (image)",  # lists them without reading them
    ),
}
