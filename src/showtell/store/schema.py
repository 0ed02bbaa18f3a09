"""The memory file's formats. Files in each must open for ever: see docs/memory.md."""

from sqlite3 import Connection

APPLICATION_ID = int.from_bytes(b"ShTl", "big")
FORMAT = 3

# AUTOINCREMENT is what keeps SQLite from giving a deleted row's id to a new one.
FORMAT_1 = (
    f"PRAGMA application_id = {APPLICATION_ID}",
    "PRAGMA user_version = 1",
    """CREATE TABLE settings (
        name TEXT PRIMARY KEY,
        value NOT NULL
    )""",
    "INSERT INTO settings VALUES ('revision', 0)",
    """CREATE TABLE objects (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL UNIQUE,
        named INTEGER NOT NULL
    )""",
    """CREATE TABLE lessons (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        kind TEXT NOT NULL,
        source TEXT NOT NULL,
        created TEXT NOT NULL
    )""",
    """CREATE TABLE images (
        hash TEXT NOT NULL PRIMARY KEY,
        data BLOB NOT NULL
    )""",
    """CREATE TABLE frames (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        image TEXT NOT NULL REFERENCES images,
        width INTEGER NOT NULL,
        height INTEGER NOT NULL,
        UNIQUE (image, width, height)
    )""",
    """CREATE TABLE shots (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        lesson INTEGER NOT NULL REFERENCES lessons,
        frame INTEGER NOT NULL REFERENCES frames,
        source TEXT NOT NULL,
        frame_index INTEGER NOT NULL,
        time REAL NOT NULL
    )""",
    "CREATE INDEX shots_by_lesson ON shots (lesson)",
    "CREATE INDEX shots_by_frame ON shots (frame)",
    """CREATE TABLE neighbours (
        shot INTEGER NOT NULL REFERENCES shots ON DELETE CASCADE,
        position INTEGER NOT NULL,
        frame INTEGER NOT NULL REFERENCES frames,
        frame_index INTEGER NOT NULL,
        time REAL NOT NULL,
        PRIMARY KEY (shot, position)
    )""",
    "CREATE INDEX neighbours_by_frame ON neighbours (frame)",
    """CREATE TABLE views (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        shot INTEGER NOT NULL REFERENCES shots ON DELETE CASCADE,
        object INTEGER NOT NULL REFERENCES objects,
        role TEXT NOT NULL CHECK (role IN ('is', 'is not', 'ignore')),
        x0 REAL NOT NULL,
        y0 REAL NOT NULL,
        x1 REAL NOT NULL,
        y1 REAL NOT NULL,
        mask TEXT REFERENCES images
    )""",
    "CREATE INDEX views_by_shot ON views (shot)",
    "CREATE INDEX views_by_object ON views (object, role)",
    "CREATE INDEX views_by_mask ON views (mask)",
    """CREATE TABLE trained_networks (
        engine TEXT PRIMARY KEY,
        version TEXT NOT NULL,
        created TEXT NOT NULL,
        arrays BLOB NOT NULL
    )""",
    """CREATE TABLE cached_studies (
        frame INTEGER NOT NULL REFERENCES frames ON DELETE CASCADE,
        engine TEXT NOT NULL,
        key TEXT NOT NULL,
        checksum INTEGER NOT NULL,
        arrays BLOB NOT NULL,
        PRIMARY KEY (frame, engine)
    )""",
    """CREATE TABLE cached_portraits (
        object INTEGER NOT NULL REFERENCES objects ON DELETE CASCADE,
        engine TEXT NOT NULL,
        key TEXT NOT NULL,
        checksum INTEGER NOT NULL,
        arrays BLOB NOT NULL,
        PRIMARY KEY (object, engine)
    )""",
    """CREATE TABLE cached_models (
        engine TEXT PRIMARY KEY,
        key TEXT NOT NULL,
        checksum INTEGER NOT NULL,
        arrays BLOB NOT NULL
    )""",
)

# Times are seconds since 1970. `source` is a file's real path, or what tells a live one apart.
# An event's `stay` is no foreign key, since each expires in its own time.
TO_FORMAT_2 = (
    "PRAGMA user_version = 2",
    """CREATE TABLE events (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        object INTEGER REFERENCES objects ON DELETE CASCADE,
        source TEXT NOT NULL,
        kind TEXT NOT NULL,
        at REAL NOT NULL,
        frame INTEGER NOT NULL,
        stay INTEGER,
        logged REAL NOT NULL,
        details TEXT NOT NULL
    )""",
    "CREATE INDEX events_by_object ON events (object, at)",
    "CREATE INDEX events_by_time ON events (at)",
    "CREATE INDEX events_by_age ON events (logged)",
    """CREATE TABLE stays (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        object INTEGER NOT NULL REFERENCES objects ON DELETE CASCADE,
        source TEXT NOT NULL,
        latest INTEGER NOT NULL,
        status TEXT NOT NULL,
        at REAL NOT NULL,
        frame INTEGER NOT NULL,
        first_at REAL NOT NULL,
        first_time REAL NOT NULL,
        logged REAL NOT NULL,
        details TEXT NOT NULL
    )""",
    "CREATE INDEX stays_by_object ON stays (object, latest, at)",
    "CREATE INDEX stays_by_age ON stays (logged)",
    "CREATE UNIQUE INDEX latest_stays ON stays (source, object) WHERE latest = 1",
    """CREATE TABLE stay_pictures (
        stay INTEGER NOT NULL UNIQUE REFERENCES stays ON DELETE CASCADE,
        x0 REAL NOT NULL,
        y0 REAL NOT NULL,
        x1 REAL NOT NULL,
        y1 REAL NOT NULL,
        jpeg BLOB NOT NULL
    )""",
)

PADDING = "zeroblob(4096)"
"""A page's worth, before a row's pictures. That puts all of them on overflow pages, which SQLite
never moves and zeroes on deletion. What lies in the table's own pages can leave stale copies."""

TO_FORMAT_3 = (
    "PRAGMA user_version = 3",
    "CREATE INDEX events_by_source ON events (source)",
    "CREATE INDEX stays_by_source ON stays (source, object, at)",
    "ALTER TABLE stay_pictures RENAME TO unpadded_pictures",
    """CREATE TABLE stay_pictures (
        stay INTEGER NOT NULL UNIQUE REFERENCES stays ON DELETE CASCADE,
        x0 REAL NOT NULL,
        y0 REAL NOT NULL,
        x1 REAL NOT NULL,
        y1 REAL NOT NULL,
        layout TEXT,
        padding BLOB NOT NULL,
        jpeg BLOB NOT NULL,
        close_up BLOB,
        mask BLOB
    )""",
    f"""INSERT INTO stay_pictures (stay, x0, y0, x1, y1, padding, jpeg)
    SELECT stay, x0, y0, x1, y1, {PADDING}, jpeg FROM unpadded_pictures
    WHERE stay IN (SELECT id FROM stays)""",
    "DROP TABLE unpadded_pictures",
    """CREATE TABLE stay_answers (
        stay INTEGER NOT NULL REFERENCES stays ON DELETE CASCADE,
        view INTEGER NOT NULL REFERENCES views ON DELETE CASCADE,
        PRIMARY KEY (stay, view)
    ) WITHOUT ROWID""",
    "CREATE INDEX stay_answers_by_view ON stay_answers (view)",
    """CREATE TABLE handles (
        object INTEGER PRIMARY KEY REFERENCES objects ON DELETE CASCADE,
        name TEXT NOT NULL UNIQUE,
        token TEXT NOT NULL
    )""",
    """CREATE TABLE exported_classes (
        export TEXT NOT NULL,
        number INTEGER NOT NULL,
        object INTEGER NOT NULL REFERENCES objects ON DELETE CASCADE,
        name TEXT NOT NULL,
        PRIMARY KEY (export, number)
    )""",
    """CREATE TABLE exported_pictures (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        export TEXT NOT NULL,
        thumbnail BLOB NOT NULL,
        details TEXT NOT NULL
    )""",
)

_STEPS = FORMAT_1, TO_FORMAT_2, TO_FORMAT_3
STATEMENTS = tuple(statement for step in _STEPS for statement in step)

CACHES = {
    statement.split()[2]: statement
    for statement in STATEMENTS
    if statement.startswith("CREATE TABLE cached_")
}
"""The tables that can be made again, and the statements that make them."""


def format_of(connection: Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def has_history(connection: Connection) -> bool:
    return format_of(connection) >= 2


def upgrade(connection: Connection) -> None:
    """To the newest format, inside the caller's transaction."""
    for step in _STEPS[format_of(connection) :]:
        for statement in step:
            connection.execute(statement)
