"""Press Apply on a scan. Save Slicer's 3D view as OUT.png and the panel as OUT_panel.png, and time it."""

import argparse
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import slicer
from PySide6 import QtCore

from Testing.host import application, launcher, module_folders
from Testing.host.display import display
from Testing.host.imitations import ctkCollapsibleButton
from Testing.host.pythonqt import real
from Testing.host.views import RedSliceView, ThreeDView


class Stopwatch:
    """The longest wait of a timer that asks to run every millisecond."""

    def __init__(self):
        self.longest_s = self.longest_cpu_s = 0.0
        self._last = self._start = time.perf_counter(), time.thread_time()
        self._timer = QtCore.QTimer(interval=1, timeout=self._tick)
        self._timer.start()

    def stop(self):
        self._timer.stop()
        self._tick()
        return self._last[0] - self._start[0]

    def _tick(self):
        now = time.perf_counter(), time.thread_time()
        self.longest_s = max(self.longest_s, now[0] - self._last[0])
        self.longest_cpu_s = max(self.longest_cpu_s, now[1] - self._last[1])
        self._last = now


def save_panel(window, path):
    for section in window.findChildren(ctkCollapsibleButton):
        section.collapsed = False
    window.layout().activate()
    window.resize(460, max(760, window.layout().heightForWidth(460)))
    window.grab().save(str(path))


def time_corrections(panel, count=3):
    """Give the least certain subtrees the other label, one by one."""
    from airwayvessel.scene import self_test

    review, case = panel.review, panel.case()
    for row in range(min(count, review.list.count)):
        review.list.currentRow = row
        self_test.pause()
        watch, start = Stopwatch(), time.perf_counter()
        (review.vein_button if "artery" in review.list.item(row).text() else review.artery_button).click()
        self_test.wait_until(lambda: panel.logic.points_are_solved(case))
        recoloured_s = time.perf_counter() - start
        self_test.wait_until(lambda: not panel.runner.busy)
        print(
            f"Point {row + 1}: {recoloured_s:.2f} s to the recoloured model, {watch.stop():.1f} s to the "
            f"segmentation. The main thread was blocked for at most {watch.longest_s:.2f} s."
        )


def time_choice(panel, path):
    """Choose rows of the panel's table, and save the slice view of the last."""
    from airwayvessel.scene import self_test

    view = RedSliceView()
    for row in (11, 0) if hasattr(panel, "gallery") else (0, 11):
        watch = Stopwatch()
        if hasattr(panel, "gallery"):
            panel.gallery.list.currentRow = row
        else:
            panel.browser.table.choose(row)
        self_test.pause()
        print(f"Row {row + 1}: {watch.stop():.2f} s to its cross-section.")
    view.save(path)
    view.close()


def snapshot(ct, out, runs, module):
    from airwayvessel.scene import packages, self_test

    launcher.lend_packages(packages.folder())
    panel = self_test.open_panel(module)
    if ct == "phantom":
        scan, known = self_test.load_phantom()
        slicer.mrmlScene.RemoveNode(known)
    else:
        scan = self_test.load_scan(Path(ct).resolve())
    panel.scan_selector.setCurrentNode(scan)
    for run in range(1, runs + 1):
        watch = Stopwatch()
        message = self_test.press(panel, panel.apply_button)
        print(
            f"Apply {run}: {watch.stop():.1f} s to the result. The main thread was blocked for at most "
            f"{watch.longest_s:.2f} s ({watch.longest_cpu_s:.2f} s of its own CPU time). {message}"
        )
    print(panel.summary.text, panel.warnings.text, sep="\n")
    if message == "Done." and module in ("AirwayWall", "BronchiectasisDetection"):
        time_choice(panel, out.with_stem(f"{out.stem}_slice"))
    save_panel(real(panel.parent), out.with_stem(f"{out.stem}_panel"))
    if message != "Done.":
        return message
    slicer.app.three_d_view.save(out)
    if module == "ArteryVeinSeparation":
        time_corrections(panel)
    return "\n".join(slicer.app.errors) or 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ct", metavar="CT", help='a volume file, or "phantom"')
    parser.add_argument("out", metavar="OUT.png", type=Path)
    parser.add_argument("--runs", type=int, default=1, help="how often to press Apply")
    parser.add_argument(
        "--module", choices=[each.name for each in module_folders()], default="AirwaySegmentation"
    )
    options = parser.parse_args()
    options.out.parent.mkdir(parents=True, exist_ok=True)
    with display(), TemporaryDirectory() as home:
        application.start(Path(home), module_folders())
        slicer.app.three_d_view = ThreeDView()
        try:
            return snapshot(options.ct, options.out, max(options.runs, 1), options.module)
        finally:
            application.stop()
            slicer.app.three_d_view.close()


if __name__ == "__main__":
    sys.exit(main())
