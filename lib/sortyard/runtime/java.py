"""Check the Java that Spark is about to start."""

import os
import re
import shutil
import subprocess
from functools import cache
from pathlib import Path

from sortyard.errors import SetupError

SUPPORTED = (11, 17)
REMEDY = "Install Java 17 (on Debian: apt-get install openjdk-17-jre-headless) and point JAVA_HOME at it."


def find_java() -> str:
    """Give the Java that Spark would choose, or say what is wrong with it."""
    home = os.environ.get("JAVA_HOME")
    java = shutil.which("java", path=str(Path(home, "bin")) if home else None)
    if java is None:
        place = f"in JAVA_HOME ({home})" if home else "on the PATH"
        raise SetupError(f"There is no Java {place}.", REMEDY)
    version = _major_version(java)
    if version not in SUPPORTED:
        found = f"is Java {version}" if version else "does not start"
        raise SetupError(f"{java} {found}, and Spark 3.5 needs Java 17 or 11.", REMEDY)
    return java


@cache
def _major_version(java: str) -> int | None:
    banner = subprocess.run([java, "-version"], capture_output=True, text=True, check=False).stderr
    match = re.search(r'version "(?:1\.)?(\d+)', banner)
    return int(match[1]) if match else None
