"""For `make lowest`: prints constraints that hold each dependency at its lower bound."""

import re
import tomllib

from tools.up import ROOT


def floors() -> list[str]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    groups = [project["dependencies"], *project["optional-dependencies"].values()]
    bounds = (re.match(r"([\w-]+)(?:\[.*\])?>=([\d.]+)", one) for group in groups for one in group)
    return sorted({f"{bound[1]}=={bound[2]}" for bound in bounds if bound})


if __name__ == "__main__":
    print(*floors(), sep="\n")
