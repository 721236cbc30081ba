import shutil

import pytest

from sightword.backends.local import LocalCollection
from sightword.errors import BadImage, InvalidRequest
from sightword.evaluation.run import evaluate
from sightword.evaluation.truth import held_out, read_truth
from tests.samples import encoded, synthetic


def labelled_set(folder, seeds, roles):
    """A group for each seed, with a shifted view of it for each role."""
    folder.mkdir()
    rows = ["path,group,role"]
    for seed in seeds:
        for view, role in enumerate(roles):
            pixels = synthetic(seed, (240, 180))[6 * view :, 8 * view :]
            (folder / f"thing{seed}-{view}.jpg").write_bytes(encoded(pixels))
            rows.append(f"thing{seed}-{view}.jpg,{seed},{role}")
    (folder / "truth.csv").write_text("\n".join(rows))
    return folder / "truth.csv"


def test_sets_share_an_index_that_knows_no_names(tmp_path, monkeypatch):
    views = labelled_set(tmp_path / "views", range(3), ["both"] * 4)
    covers = labelled_set(tmp_path / "covers", range(3, 5), ["index", "query"])
    noise = labelled_set(tmp_path / "noise", range(5, 8), ["both"])
    # Mislabelled on purpose: its best answer is a distractor. The other query has no answer.
    shutil.copy(tmp_path / "noise/thing5-0.jpg", tmp_path / "covers/wrong.jpg")
    with covers.open("a") as file:
        file.write("\nwrong.jpg,3,query\n../noise/thing6-0.jpg,none,query")
    sent, submit = [], LocalCollection.submit_images
    monkeypatch.setattr(
        LocalCollection, "submit_images", lambda self, ups: sent.extend(ups) or submit(self, ups)
    )

    result = evaluate([views, covers], distractors=[noise], k=3, neighbours=3, nmi=True)
    assert result.images == 12 + 2 + 3
    first, second = result.sets
    assert (first.queries, first.ns, first.map, first.precision, first.classified) == (
        12,
        4,
        1,
        1,
        1,
    )
    assert 0 < first.nmi <= 1
    assert (second.queries, second.unanswerable, second.ns) == (3, 1, None)
    assert second.groups["4"].top_1 == 1
    assert second.groups["3"].top_1 == 0.5
    assert [upload.id for upload in sent] == sorted(upload.id for upload in sent)
    assert not any("thing" in f"{upload.id}{upload.source}{upload.metadata}" for upload in sent)


def test_the_last_of_each_group_is_held_out(tmp_path):
    pictures = held_out(read_truth(labelled_set(tmp_path / "s", range(2), ["both"] * 3)))
    assert [(p.indexed, p.query) for p in pictures] == ([(True, False)] * 2 + [(False, True)]) * 2


def test_a_set_is_not_scored_without_one_of_its_pictures(tmp_path):
    truth = labelled_set(tmp_path / "s", [0], ["both"] * 2)
    (tmp_path / "s/thing0-1.jpg").write_bytes(b"")
    with pytest.raises(BadImage, match=r"thing0-1\.jpg is empty"):
        evaluate([truth])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("path,label\na.jpg,1", "no column headed 'group'"),
        ("path,group\na.jpg,", "line 2: the group is missing"),
        ("Path;Group;Role\na.jpg;1;test", "line 2: the role is 'test'"),
        ("path,group\n", "has no query"),
        ("query,picture,label\na.jpg,b.jpg,good", "line 2: the label is 'good'"),
    ],
)
def test_a_wrong_truth_file_is_explained(tmp_path, text, cause):
    (tmp_path / "truth.csv").write_text(text)
    with pytest.raises(InvalidRequest, match=cause):
        evaluate([tmp_path])


def test_answers_are_scored_with_their_verdicts(tmp_path):
    for folder, seeds in {"index": [0, 1, 2, 3], "queries": [0, 1, 2, 7, 3]}.items():
        (tmp_path / folder).mkdir()
        for seed in seeds:
            pixels = synthetic(seed, (240, 180))[10 * (folder == "queries") :]
            (tmp_path / folder / f"{seed}.jpg").write_bytes(encoded(pixels))
    # Query 1 is mislabelled, 2 has its true answer ignored, 3 has no row, and 7 is really absent.
    (tmp_path / "answers.csv").write_text(
        "query,picture,label\nqueries/0.jpg,index/0.jpg,right\nqueries/1.jpg,index/2.jpg,right\n"
        "queries/2.jpg,index/2.jpg,ignore\n"
    )

    (scores,) = evaluate([tmp_path]).sets

    assert (scores.images, scores.queries, scores.unanswerable) == (4, 2, 3)
    assert (scores.top_1, scores.verified, scores.wrong_match) == (0.5, 0.5, 2 / 5)
    with pytest.raises(InvalidRequest, match="held out"):
        evaluate([tmp_path], hold_out=True)


def test_confidences_are_scored_with_the_queries_that_have_no_answer(tmp_path):
    truth = labelled_set(tmp_path / "s", range(3), ["index", "query"])
    (tmp_path / "s/absent.jpg").write_bytes(encoded(synthetic(7, (240, 180))))
    truth.write_text(truth.read_text() + "\nabsent.jpg,absent,query")
    (honest,) = evaluate([truth]).sets
    assert (honest.unanswerable, honest.recall_at_98) == (1, 1)
    assert honest.calibration_error <= 0.2

    # Said to be absent, though the very file is stored: the surest first hit is now a wrong one.
    shutil.copy(tmp_path / "s/thing0-0.jpg", tmp_path / "s/absent.jpg")
    (fooled,) = evaluate([truth]).sets
    assert (fooled.top_1, fooled.recall_at_98) == (1, 0)
    assert fooled.calibration_error > 0.15

    (ranked,) = evaluate([truth], mode="similar").sets
    assert (ranked.calibration_error, ranked.recall_at_98) == (None, None)
