"""What the database needs of the disk that it is on."""

import errno
import sqlite3
from pathlib import Path

import psutil

from elmscreen.problems import InputError, Problem

_NETWORK_FILE_SYSTEMS = {
    *("nfs", "nfs4", "cifs", "smb3", "smbfs", "afs", "afpfs", "webdav"),
    *("lustre", "gpfs", "beegfs", "panfs", "ceph", "wekafs", "pvfs2"),
    *("fuse.sshfs", "fuse.glusterfs", "fuse.ceph-fuse", "fuse.rclone"),
}
# A quota or a limit on the size of files reaches SQLite as an I/O error.
_SQLITE_NO_ROOM = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
_POSTGRES_DISK_FULL = "53100"


def refuse_network_folder(path: Path) -> None:
    """SQLite's write-ahead log needs memory that all its users share, which a network lacks."""
    path = path.resolve()
    mounts = {Path(mount.mountpoint): mount.fstype for mount in psutil.disk_partitions(all=True)}
    kind = next((mounts[folder] for folder in (path, *path.parents) if folder in mounts), None)
    if kind in _NETWORK_FILE_SYSTEMS:
        cause = f"This is on a network file system ({kind}), where SQLite can corrupt the data."
        fix = (
            "Give --data-dir a folder on a local disk, or set ELMSCREEN_DATABASE_URL to Postgres."
            " To take existing data there: elmscreen copy-database OLD NEW."
        )
        raise InputError(Problem(cause, fix, str(path)))


def is_lack_of_room(error: BaseException) -> bool:
    """For an error of the database's driver, or of the system."""
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return primary_code in _SQLITE_NO_ROOM or getattr(error, "sqlstate", "") == _POSTGRES_DISK_FULL
