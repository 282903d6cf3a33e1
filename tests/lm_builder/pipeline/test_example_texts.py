from corpora.reading.demo.texts import DEMO_TEXTS


def test_the_three_texts_share_out_the_demo_text(cli, tmp_path):
    for _ in range(2):
        cli("init", "--examples", cwd=tmp_path)
    parts = {path.name: path.read_bytes().splitlines() for path in tmp_path.iterdir()}
    assert sorted(parts) == ["dev.txt", "test.txt", "train.txt"]
    dealt = [line for lines in parts.values() for line in lines]
    assert sorted(dealt) == sorted(DEMO_TEXTS["demo"].read_bytes().splitlines())
    assert len(parts["train.txt"]) > 7 * len(parts["test.txt"]) > 0


def test_a_text_of_the_users_is_kept_and_nothing_is_written(cli, tmp_path):
    (tmp_path / "test.txt").write_text("mine")
    assert "test.txt: already exists" in cli("init", "--examples", cwd=tmp_path, status=2).stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
