"""The plans that batch writes for its rows replace none that has a history."""

from chinchilla_xl.core import plan
from chinchilla_xl.workbooks.templates.plan import plan_workbook
from support import SERVED


def test_batch_never_replaces_a_plan_with_an_approval(command, tmp_path):
    (tmp_path / "table.csv").write_text("name,budget\nA,5M\n")
    words = ("batch", "table.csv", "-o", "report.csv", "--workbooks", "plans", "--force")
    assert command(*words)[0] == command(*words)[0] == 0
    (path,) = tmp_path.glob("plans/*.xlsx")
    plan_workbook(plan(**SERVED, approve=True)).save(path)
    before = path.read_bytes()
    status, _, said = command(*words)
    assert status == 2 and "holds an approval or actuals" in said and path.read_bytes() == before
