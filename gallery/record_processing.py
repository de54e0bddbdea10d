"""Reading and correcting a record

A spreadsheet's CSV, from a sensor with an offset, is read and freed of its drift.
"""

from pathlib import Path

import shakeloop as sl

quake = sl.records.el_centro()
rows = [f"{t:.2f};{100 * a + 2:.3f}" for t, a in zip(quake.time, quake.values, strict=True)]
text = "\n".join(["Table test 4", "time (s);table (cm/s²)", *rows, ""]).replace(".", ",")
Path("table-test.csv").write_text(text, encoding="utf-8")

raw = sl.records.read("table-test.csv")
corrected = raw.baseline_corrected().filtered(lowpass=15)
print(raw)
print(f"As read, the ground moves {raw.displacement().peak:.2f} m.")
print(f"Corrected, it moves {corrected.displacement().peak:.2f} m.")
corrected.plot("record_processing.png")
