"""What a Windows repository is asked to run."""

from tests.support.fleets import host, phases_of, plan


def test_backup_modes_use_windowsaio_and_escape_the_drive():
    backup = {"tests": ["reverse_incremental", "fast_clone"]}
    server = host(1, "backup_repositories", facts={"system": "windows"}, targets=["d:/R&D files"], backup=backup)
    opening = plan([server], ["backup"])
    (phase,) = phases_of(opening)
    (job,) = phase.jobs.values()
    (folder,) = job.folders
    assert folder.startswith("D:\\R&D files\\shakedown-")
    for step in job.steps:
        assert {"--ioengine=windowsaio", "--thread", f"--directory=D\\{folder[1:]}"} <= set(step.argv)
        assert not [word for word in step.argv if word.startswith("--flow")]
    assert "--rwmixread=33" in job.steps[-1].argv
    assert [(case.test, case.params["paced"]) for trial in phase.trials for case in trial.cases] == [
        ("reverse_incremental", False)
    ]
