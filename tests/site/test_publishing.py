import shutil
import subprocess
import sysconfig

import yaml

from tests.site.helpers import COURSE

WORKFLOW = COURSE.root / "book/_publish/pages.yml"


def actionlint(workflow):
    program = shutil.which("actionlint", path=sysconfig.get_path("scripts"))
    program = program or shutil.which("actionlint")
    assert program, "This test needs actionlint, on PATH or beside Python."
    return subprocess.run([program, "-"], input=workflow, capture_output=True, text=True)


def test_actionlint_accepts_the_workflow_and_would_catch_a_slip():
    workflow = WORKFLOW.read_text(encoding="utf-8")
    result = actionlint(workflow)
    assert result.returncode == 0, result.stdout
    assert actionlint(workflow.replace("needs: build", "needs: built")).returncode == 1


def test_the_workflow_uploads_the_site_alone_and_builds_without_write_access():
    workflow = yaml.safe_load(WORKFLOW.read_bytes())
    steps = [step for job in workflow["jobs"].values() for step in job["steps"]]
    assert [s["with"]["path"] for s in steps if "upload" in s.get("uses", "")] == ["_build/html"]
    assert workflow["permissions"] == {"contents": "read"}
    assert "permissions" not in workflow["jobs"]["build"]
