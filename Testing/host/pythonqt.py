"""PySide6 objects that behave as PythonQt's do, and that know only the names listed for them."""

import enum
import inspect
import os

import numpy as np
from PySide6 import QtCore


class EnumValue(int):
    def __new__(cls, member):
        value = super().__new__(cls, member.value)
        value.member = member
        return value


class WrappedClass(type):
    def __getattr__(cls, name):
        """Enum values and static methods."""
        return _member(cls, cls._class, name)


class Wrapped(metaclass=WrappedClass):
    _class = object
    _names = frozenset()
    """Those of properties, methods and enum values, and the signatures of signals."""

    def __init__(self, *arguments, **keywords):
        vars(self)["_real"] = _call(self._class, arguments, keywords)

    def __getattr__(self, name):
        if any(each.startswith(f"{name}(") for each in self._names):
            return Signal(getattr(self._real, name))
        if self._property(name) is not None:
            return _to_python(self._real.property(name))
        return _member(type(self), self._real, name)

    def __setattr__(self, name, value):
        declared = self._property(name)
        if declared is None or not declared.isWritable():
            raise AttributeError(f"{type(self).__name__} has no property {name!r} that can be written")
        value = _to_qt(value)
        wanted = {"bool": bool, "int": int, "double": int | float, "QString": str}.get(declared.typeName())
        if not (isinstance(value, wanted or object) and self._real.setProperty(name, value)):
            raise AttributeError(f"Property {name!r} of type {declared.typeName()} does not accept {value!r}")

    def __eq__(self, other):
        return isinstance(other, Wrapped) and self._real is other._real

    def __hash__(self):
        return id(self._real)

    def connect(self, signature, slot):
        if signature not in self._names or "(" not in signature:
            return False
        return getattr(self, signature.partition("(")[0]).connect(slot)

    def _property(self, name):
        if name not in self._names or not isinstance(self._real, QtCore.QObject):
            return None
        meta = self._real.metaObject()
        index = meta.indexOfProperty(name)
        return meta.property(index) if index >= 0 else None


class Signal:
    def __init__(self, real):
        self._real = real

    def connect(self, slot):
        """A function gets as many of the signal's arguments as it has parameters, defaults included."""
        code = getattr(slot, "__code__", None)
        takes_all = code is None or code.co_flags & inspect.CO_VARARGS
        count = None if takes_all else code.co_argcount - inspect.ismethod(slot)

        def deliver(*arguments):
            slot(*map(_to_python, arguments[:count]))

        # Without its parameter spelt out, PySide6 would choose the form of `clicked` that has none.
        self._real.connect((lambda checked: deliver(checked)) if "clicked" in repr(self._real) else deliver)
        return True


_WRAPPERS = {}


def wrap(real_class, names, name=None):
    """The PythonQt-like class. It also knows the names of the wrapped classes that it derives from."""
    inherited = [_WRAPPERS[base]._names for base in real_class.__mro__ if base in _WRAPPERS]
    content = {"_class": real_class, "_names": frozenset(names.split()).union(*inherited)}
    _WRAPPERS[real_class] = WrappedClass(name or real_class.__name__, (Wrapped,), content)
    return _WRAPPERS[real_class]


def real(wrapped):
    """The PySide6 object, for what only a test does."""
    return wrapped._real


def _member(wrapper, owner, name):
    if name not in wrapper._names:
        raise AttributeError(
            f"The host does not know {wrapper.__name__}.{name}. If Slicer has it, list it in qt_names.py."
        )
    member = getattr(owner, name)
    if isinstance(member, enum.Enum):
        return EnumValue(member)
    return lambda *arguments, **keywords: _to_python(_call(member, arguments, keywords))


def _call(function, arguments, keywords):
    if keywords:
        raise ValueError("PythonQt takes no keyword arguments")
    return function(*map(_to_qt, arguments))


def _to_qt(value):
    if isinstance(value, Wrapped):
        return value._real
    if isinstance(value, EnumValue):
        return value.member
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, list | tuple):
        return [_to_qt(each) for each in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _to_python(value):
    if isinstance(value, enum.Enum):
        return EnumValue(value)
    wrapper = next((_WRAPPERS[base] for base in type(value).__mro__ if base in _WRAPPERS), None)
    if wrapper is None:
        return value
    wrapped = object.__new__(wrapper)
    vars(wrapped)["_real"] = value
    return wrapped
