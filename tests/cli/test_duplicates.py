from tests.cli.test_commands import command_for, location  # noqa: F401
from tests.transfer.folders import fill


def test_what_an_archive_has_is_moved_aside_and_back(location, tmp_path):  # noqa: F811
    archive, card = command_for(location), command_for(location)
    archive("add", fill(tmp_path / "archive", {"a.jpg": 1, "b.jpg": 2}))
    card("add", fill(tmp_path / "card", {"dcim/1.jpg": 1, "dcim/3.jpg": 3}))
    against = "--against", archive("status", "--json")[0]["name"]
    file, aside = tmp_path / "card/dcim/1.jpg", tmp_path / "aside"

    (report,) = card("duplicates", *against, "--json")
    assert [[copy["id"] for copy in group] for group in report["duplicates"]] == [
        ["archive/a.jpg", "card/dcim/1.jpg"]
    ]
    assert report["spare_bytes"] == file.stat().st_size
    assert "would move 1 file" in card("duplicates", *against, "--move-to", aside, "--dry-run")
    assert not aside.exists()

    assert "--undo" in card("duplicates", *against, "--move-to", aside)
    assert (aside / "card/dcim/1.jpg").exists() and not file.exists()
    assert card("status", "--json")[0]["images"] == 1
    assert "put back 1 file" in card("duplicates", "--undo", aside)
    assert file.exists() and card("status", "--json")[0]["images"] == 2
    assert "no record" in card("duplicates", "--undo", aside, status=1)
    assert "empty" in card("duplicates", "--move-to", "", status=2)
