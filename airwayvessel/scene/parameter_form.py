"""A step's parameters as rows of a form, built from their declaration."""

from collections.abc import Callable
from typing import Any

import qt

from airwayvessel.contract.parameters import Parameter, StepParameters

_STEPS_IN_RANGE = 20


class ParameterForm:
    def __init__(self, form: Any, kind: type[StepParameters], on_change: Callable[[], None]) -> None:
        self._kind = kind
        self.fields: dict[str, Any] = {}
        for parameter in kind.declared():
            field = _choice(parameter) if parameter.choices else _number(parameter)
            field.toolTip = parameter.help
            changed = "currentIndexChanged(int)" if parameter.choices else "valueChanged(double)"
            field.connect(changed, lambda: on_change())
            form.addRow(f"{parameter.title}:", field)
            self.fields[parameter.name] = field

    def values(self) -> StepParameters:
        declared = self._kind.declared()
        return self._kind(**{each.name: getattr(self.fields[each.name], _shown(each)) for each in declared})

    def show(self, values: StepParameters) -> None:
        for parameter in self._kind.declared():
            field, value = self.fields[parameter.name], getattr(values, parameter.name)
            if (
                getattr(field, _shown(parameter)) != value
            ):  # or a number would be retyped under the user's hands
                setattr(field, _shown(parameter), value)


def _shown(parameter: Parameter) -> str:
    return "currentText" if parameter.choices else "value"


def _choice(parameter: Parameter) -> Any:
    field = qt.QComboBox()
    field.addItems(list(parameter.choices))
    field.currentText = parameter.default
    return field


def _number(parameter: Parameter) -> Any:
    assert parameter.limits is not None
    field = qt.QDoubleSpinBox()
    field.minimum, field.maximum = parameter.limits
    field.singleStep = (parameter.limits[1] - parameter.limits[0]) / _STEPS_IN_RANGE
    field.suffix = f" {parameter.unit}".rstrip()
    field.value = parameter.default
    return field
