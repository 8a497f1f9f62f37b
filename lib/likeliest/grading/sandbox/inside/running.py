"""Run one cell, a statement at a time, so that one bad statement need not undo the others."""

import ast
import contextlib
import operator
import re
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from IPython.core.interactiveshell import InteractiveShell

from likeliest.grading.sandbox.inside import equality
from likeliest.grading.sandbox.inside.shell import Shell
from likeliest.grading.sandbox.steps import FIGURES, Step

COMPARISONS = {
    "math": r"isclose",
    "numpy": r"allclose|isclose|array_equal|array_equiv|all|any|abs",
    "numpy.testing": r"assert_\w*",
}
HOOKS = operator.attrgetter(
    "input_transformer_manager.cleanup_transforms",
    "input_transformer_manager.line_transforms",
    "input_transformer_manager.token_transformers",
    "input_transformers_post",
    "ast_transformers",
)


@dataclass
class Conductor:
    """Chooses the statements of a cell to run, and announces each before it starts."""

    step: Step
    skip: Sequence[int]
    announce: Callable[[int], None]
    out_of_memory: bool = False

    def statements(self, nodes: list[ast.stmt], shell: Shell) -> Iterator[ast.stmt]:
        if self.step.is_test:
            equality.guard(nodes, shell.user_ns)
        elif self.step.trusted and "assert" in self.step.source:  # a helper for the tests
            asserts = [each for n in nodes for each in ast.walk(n) if isinstance(each, ast.Assert)]
            equality.guard(asserts, shell.user_ns)
        for index, node in enumerate(nodes):
            if index not in self.skip:
                self.announce(index)
                yield node
            elif self.step.carry_on == "never":
                return

    def carries_on_after(self, raised: BaseException | None) -> bool:
        if isinstance(raised, MemoryError):
            self.out_of_memory = True
            return False
        unattended = isinstance(raised, SystemExit | EOFError)  # exit() and input()
        return self.step.carry_on == "always" or (self.step.carry_on == "unattended" and unattended)


def run_cell(shell: Shell, conductor: Conductor) -> None:
    step, shell.conductor = conductor.step, conductor
    result = shell.run_cell(step.source, store_history=True)
    unparsed, shell.conductor = shell.conductor is not None, None
    if (raised := result.error_before_exec or result.error_in_exec) and not shell.outputs.error:
        shell.showtraceback((type(raised), raised, None))
    if unparsed and isinstance(raised, SyntaxError) and step.carry_on == "always":
        shell.conductor = conductor
        shell.run_cell(_salvaged(step.source, {step.answers, *shell.user_ns}), store_history=True)
        shell.conductor = None
    if conductor.out_of_memory:
        raise MemoryError
    shell.draws &= FIGURES not in conductor.skip
    conductor.announce(FIGURES)
    shell.show_figures()


def _salvaged(source: str, taken: set[str]) -> str:
    """The imports, helpers and constants in a cell with a syntax error. Later answers use them."""
    kept = []
    for block in re.split(r"(?m)^(?=[A-Za-z_])", source):
        try:
            statement = ast.parse(block).body[0]
        except (SyntaxError, ValueError, IndexError):
            statement = None
        match statement:
            case ast.Import() | ast.ImportFrom():
                wanted = True
            case ast.FunctionDef(name) | ast.ClassDef(name) | ast.Assign([ast.Name(name)]):
                wanted = name not in taken
            case _:
                wanted = False
        kept.append(block if wanted else "\n" * block.count("\n"))
    return "".join(kept)


def _restore(owner: type, members: dict[str, object]) -> None:
    for name in vars(owner).keys() - members.keys():
        delattr(owner, name)
    for name, member in members.items():
        if vars(owner).get(name) is not member:
            setattr(owner, name, member)


class Tampering:
    """Undoes what a student's code did to the way that later cells run and compare."""

    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self._names: dict[str, list[str]] = {}

    @contextlib.contextmanager
    def undone(self) -> Iterator[None]:
        shell = self._shell
        hooks = [list(each) for each in HOOKS(shell)]
        classes = {owner: dict(vars(owner)) for owner in (Shell, InteractiveShell)}
        events = {name: list(callbacks) for name, callbacks in shell.events.callbacks.items()}
        attributes, handled = set(vars(shell)), shell.custom_exceptions
        comparisons = [
            (vars(module), {name: vars(module).get(name) for name in self._comparisons(path)})
            for path in COMPARISONS
            if (module := sys.modules.get(path))
        ]
        try:
            yield
        finally:
            if sys.platform != "win32":
                signal.alarm(0)  # or it would go off in another answer
            for name in set(vars(shell)) - attributes:
                if callable(getattr(type(shell), name, None)):
                    delattr(shell, name)
            for owner, members in classes.items():
                if vars(owner) != members:
                    _restore(owner, members)
            for now, before in zip(HOOKS(shell), hooks, strict=True):
                now[:] = before
            shell.events.callbacks, shell.custom_exceptions = events, handled
            for namespace, functions in comparisons:
                namespace.update(functions)

    def _comparisons(self, module: str) -> list[str]:
        if module not in self._names:
            is_one = re.compile(COMPARISONS[module]).fullmatch
            self._names[module] = list(filter(is_one, vars(sys.modules[module])))
        return self._names[module]
