"""Prints what is certain to fail in a Django application, as the interpreter sees it.

    python certain.py PACKAGE    # with DJANGO_SETTINGS_MODULE set

It imports every module. Then it looks up each global name that the code loads, runs the imports inside
functions, and binds each call of the package's own functions to the real signature. It infers no types.
"""

import ast
import builtins
import dis
import importlib
import inspect
import sys
import traceback
from pathlib import Path
from types import CodeType, ModuleType

import django

PACKAGE = sys.argv[1]


def is_own(module_name):
    return module_name.split(".")[0] == PACKAGE


def is_counted(error):
    """Bad syntax, an undefined name, a missing module or export, or a call that does not fit."""
    if isinstance(error, AttributeError):
        return isinstance(error.obj, ModuleType)
    return isinstance(error, SyntaxError | NameError | ImportError | TypeError)


def raised(error):
    """The innermost place in the package at which `error` passed."""
    places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, SyntaxError):
        places.append((error.filename, error.lineno))
    own = [place for place in places if Path(place[0]).resolve().is_relative_to(Path(PACKAGE).resolve())]
    return *(own[-1] if own else (PACKAGE, 1)), error


def undefined_names(code, module):
    for instruction in dis.get_instructions(code):
        name = instruction.argval
        if instruction.opname == "LOAD_GLOBAL" and not hasattr(module, name) and not hasattr(builtins, name):
            yield instruction.positions.lineno, NameError(f"name {name!r} is not defined")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from undefined_names(constant, module)


def resolve(node, scope):
    """The value of a global name, or of an attribute of the package's modules. None for anything else."""
    if isinstance(node, ast.Name):
        return scope.get(node.id)
    if isinstance(node, ast.Attribute) and isinstance(owner := resolve(node.value, scope), ModuleType):
        return getattr(owner, node.attr) if is_own(owner.__name__) else None
    return None


def callee(call, scope):
    """The function that a call runs, and the arguments that Python adds to it."""
    if isinstance(call.func, ast.Attribute) and getattr(call.func.value, "id", None) == "self":
        return inspect.getattr_static(scope.get("__class__"), call.func.attr, None), [None]
    value = resolve(call.func, scope)
    return (value.__init__, [None]) if inspect.isclass(value) else (value, [])


def bind(call, scope):
    function, implicit = callee(call, scope)
    is_spread = any(isinstance(argument, ast.Starred) for argument in call.args)
    keywords = {keyword.arg: None for keyword in call.keywords}
    if inspect.isfunction(function) and is_own(function.__module__) and not is_spread and None not in keywords:
        inspect.signature(function, follow_wrapped=False).bind(*implicit, *call.args, **keywords)


def inner_scope(node, scope):
    if isinstance(node, ast.ClassDef):
        return {**scope, "__class__": scope.get(node.name)}
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
        inside = list(ast.walk(node))
        local = {part.arg for part in inside if isinstance(part, ast.arg)}
        local |= {part.id for part in inside if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)}
        return {name: value for name, value in scope.items() if name not in local}
    return scope


def misuses(node, scope):
    # A handler may expect the failure.
    if isinstance(node, ast.Try):
        return
    try:
        if isinstance(node, ast.Import | ast.ImportFrom):
            exec(compile(ast.Module([node], []), "import", "exec"), scope)
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load):
            resolve(node, scope)
        elif isinstance(node, ast.Call):
            bind(node, scope)
    except BaseException as error:
        yield node.lineno, error
    scope = inner_scope(node, scope)
    for child in ast.iter_child_nodes(node):
        yield from misuses(child, scope)


def failures_in(path):
    try:
        module = importlib.import_module(".".join(path.with_suffix("").parts).removesuffix(".__init__"))
    except BaseException as error:
        return [raised(error)]
    tree = ast.parse(path.read_bytes())
    found = [*undefined_names(compile(tree, path, "exec"), module), *misuses(tree, dict(vars(module)))]
    return [(path, line, error) for line, error in found]


def failures():
    try:
        django.setup()
    except Exception as error:
        return [raised(error)]
    found = [failure for path in sorted(Path(PACKAGE).rglob("*.py")) for failure in failures_in(path)]
    return [(path, line, error) for path, line, error in found if is_counted(error)]


if __name__ == "__main__":
    sys.path.insert(0, str(Path.cwd()))
    lines = {f"{path}:{line}:1: {type(error).__name__} {error}" for path, line, error in failures()}
    print("\n".join(sorted(lines)))
    sys.exit(1 if lines else 0)
