"""`make up`: write the secrets to .env, once, and start docker-compose.yml.

Arguments go to `docker compose up`. This needs nothing but Python's standard library.
"""

import os
import secrets
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SECRETS = (
    "SIGHTWORD_API_KEY",
    "SIGHTWORD_READ_KEY",
    "SIGHTWORD_S3_SECRET_KEY",
    "SIGHTWORD_REDIS_PASSWORD",
)


def new_secrets() -> dict[str, str]:
    return {name: secrets.token_hex(20) for name in SECRETS}


def write_secrets(path: Path) -> None:
    """Add those that the file lacks, and leave the rest of it as it is."""
    path.touch(0o600)
    lines = path.read_text(encoding="utf-8-sig").splitlines()
    settings = (line.strip().removeprefix("export ").partition("=") for line in lines)
    present = {name.strip() for name, _, value in settings if value.strip()}
    if added := [f"{name}={value}" for name, value in new_secrets().items() if name not in present]:
        path.chmod(0o600)
        with path.open("a", encoding="utf-8") as file:
            file.write("\n" * bool(lines) + "\n".join(added) + "\n")


def main(arguments: list[str]) -> int:
    if arguments == ["--kubernetes"]:
        write_secrets(path := ROOT / "k8s/base/secrets.env")
        print(f"The secrets are in {path}.")
        return 0
    if not shutil.which("docker"):
        sys.exit("Docker is not installed. `make stack` runs the same services without it.")
    write_secrets(ROOT / ".env")
    compose = ["docker", "compose"]
    if code := subprocess.call([*compose, "up", "--build", "--wait", *arguments], cwd=ROOT):
        return code
    address = subprocess.check_output([*compose, "port", "api", "8000"], cwd=ROOT, text=True)
    where = "your environment" if os.environ.get("SIGHTWORD_API_KEY") else ROOT / ".env"
    print(f"Sightword is at http://{address.strip()}. Its key is SIGHTWORD_API_KEY in {where}.")
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
