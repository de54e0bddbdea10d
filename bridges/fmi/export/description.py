"""Writes an FMU's modelDescription.xml."""

from __future__ import annotations

import hashlib
import math
import re
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from ....support.errors import DiagramError
from .sources import Sources
from .unit import Variable


def model_description(sources: Sources) -> Element:
    """A variable's value reference is its place among them all."""
    unit = sources.unit
    root = Element("fmiModelDescription", fmiVersion="2.0")
    root.attrib.update(modelName=sources.prefix, generationTool="shakeloop")
    kind = SubElement(root, "CoSimulation", modelIdentifier=sources.prefix)
    kind.attrib.update(canHandleVariableCommunicationStepSize="true")
    kind.attrib.update(canNotUseMemoryManagementFunctions="true")
    units = {v.unit for v in (*unit.inputs, *unit.outputs) if v.unit and v.unit.isprintable()}
    if units:
        definitions = SubElement(root, "UnitDefinitions")
        for name in sorted(units):
            SubElement(definitions, "Unit", name=name)
    SubElement(root, "DefaultExperiment", startTime="0", stepSize=repr(unit.plan.step))

    listed = SubElement(root, "ModelVariables")
    for variable in unit.inputs:
        _add(listed, variable, units, causality="input").set("start", repr(variable.start))
    for variable in sources.parameters:
        real = _add(listed, variable, set(), causality="parameter", variability="tunable")
        for name, value in (
            ("start", variable.start),
            ("min", variable.low),
            ("max", variable.high),
        ):
            if math.isfinite(value):
                real.set(name, repr(value))

    structure = SubElement(root, "ModelStructure")
    outputs, initial = SubElement(structure, "Outputs"), SubElement(structure, "InitialUnknowns")
    causes = {stem: unit.causes(stem) for stem in {variable.stem for variable in unit.outputs}}
    for variable in unit.outputs:
        _add(listed, variable, units, causality="output", initial="calculated")
        # Told nothing, a master takes each loop around the unit for an algebraic one.
        needed = (k for k, each in enumerate(unit.inputs, 1) if each.stem in causes[variable.stem])
        index = str(len(listed))
        SubElement(outputs, "Unknown", index=index, dependencies=" ".join(map(str, needed)))
        SubElement(initial, "Unknown", index=index)

    ElementTree.indent(root)
    content = ElementTree.tostring(root) + sources.data.tobytes()
    root.set("guid", hashlib.blake2b(content, digest_size=16).hexdigest())
    return root


def _add(listed: Element, variable: Variable, units: set[str], **kind: str) -> Element:
    """List a variable, and return the element for its value."""
    name = variable.fmi_name
    if re.search(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]", name):
        raise DiagramError(f"An FMU's names cannot hold control characters: {name!r}. Rename it.")
    attributes = {"name": name, "valueReference": str(len(listed)), **kind}
    real = SubElement(SubElement(listed, "ScalarVariable", attributes), "Real")
    if variable.unit in units:
        real.set("unit", variable.unit)
    return real
