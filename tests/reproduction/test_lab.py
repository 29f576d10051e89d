from qwarden.reproduction.lab import Lab


def test_a_cell_is_reused_only_by_the_code_that_measured_it(tmp_path, monkeypatch):
    def is_measured():
        stages = []
        lab = Lab(tmp_path, quick=True, progress=lambda stage, done: stages.append(stage))
        lab.runs = 2
        lab.measure("chain:3", "faa", 1)
        return bool(stages)

    assert [is_measured(), is_measured()] == [True, False]
    monkeypatch.setattr("qwarden.reproduction.lab.source_digest", lambda: "edited")
    assert is_measured()
