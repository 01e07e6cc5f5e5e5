"""The window in which targets are chosen with the mouse. It uses Tk, since a headless OpenCV has no windows."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import cv2

from rgbd_tracker_ros.core import Frame
from rgbd_tracker_ros.drawing.picking import Accept, Choice, Picking, id_of
from rgbd_tracker_ros.targets import Sighting, Targets
from rgbd_tracker_ros.trackers import DEFAULT_TRACKER

TITLE = "rgbd_tracker: choose a target"
SMALLEST_WIDTH = 640  # pixels on the screen; a smaller frame is enlarged
_REFRESH = 30  # milliseconds
_SHIFT = 1  # its bit in an event's state


class NoDisplay(ValueError):
    """No window can be opened here."""


class PickerWindow:
    """Shows frames, and lets the user choose targets on one. Make it and run it in the main thread."""

    def __init__(self, tracker: str = DEFAULT_TRACKER, parameters: Mapping[str, float] | None = None) -> None:
        """The tracker gives the masks that are shown."""
        try:
            import tkinter
        except ImportError:
            raise NoDisplay("Python's Tk is missing (sudo apt install python3-tk)") from None
        try:
            self._root = tkinter.Tk(className="rgbd_tracker")
        except tkinter.TclError as error:
            raise NoDisplay(f"no window can be opened ({error})") from None
        self._root.withdraw()
        self._root.title(TITLE)
        self._root.resizable(False, False)
        self._preview = partial(_followed, tracker, parameters or {})
        Targets(tracker, parameters)  # compiles now, and not at the first click
        self._photo = tkinter.PhotoImage(master=self._root)
        self._view = tkinter.Label(self._root, image=self._photo, borderwidth=0, padx=0, pady=0, cursor="crosshair")
        self._status = tkinter.Label(self._root, anchor="w", justify="left", padx=6, pady=4)
        self._view.pack()
        self._status.pack(fill="x")
        self._zoom, self._failure = 1.0, list[BaseException]()

    def run(self, latest: Callable[[], Frame], accept: Accept) -> None:
        """Until the user quits, or `accept` gives True. It gets the newest frame, and the choices on it."""
        picking, root = Picking(latest(), self._preview), self._root

        def on_enter() -> None:
            if picking.finish(accept):
                root.quit()

        def refresh() -> None:
            root.after(_REFRESH, refresh)  # which also lets Python see Ctrl-C
            if picking.offer(latest()):
                self._show(picking)

        def bind(widget: Any, sequence: str, action: Callable[[Any], None]) -> None:
            widget.bind(sequence, action)
            widget.bind(sequence, lambda _: self._show(picking), add=True)

        bind(self._view, "<ButtonPress-1>", lambda event: picking.press(*self._pixel(event)))
        bind(self._view, "<B1-Motion>", lambda event: picking.drag(*self._pixel(event)))
        bind(
            self._view,
            "<ButtonRelease-1>",
            lambda event: picking.release(*self._pixel(event), bool(event.state & _SHIFT), self._zoom),
        )
        for key, action in (
            ("Return", on_enter),
            ("KP_Enter", on_enter),
            ("BackSpace", picking.undo),
            ("Escape", root.quit),
        ):
            bind(root, f"<{key}>", partial(lambda action, _: action(), action))
        root.protocol("WM_DELETE_WINDOW", root.quit)
        root.report_callback_exception = self._fail  # type: ignore[method-assign]
        try:
            self._show(picking)
            root.deiconify()
            root.focus_force()
            refresh()
            root.mainloop()
        finally:
            root.destroy()
        if self._failure:
            raise self._failure[0]

    def _fail(self, _: Any, error: BaseException, __: Any) -> None:
        """Tk would print an exception, Ctrl-C included, and go on."""
        self._failure.append(error)
        self._root.quit()

    def _pixel(self, event: Any) -> tuple[float, float]:
        return (event.x + 0.5) / self._zoom, (event.y + 0.5) / self._zoom

    def _show(self, picking: Picking) -> None:
        image = picking.picture()
        rows, columns = image.shape[:2]
        room = min(0.95 * self._root.winfo_screenwidth() / columns, 0.85 * self._root.winfo_screenheight() / rows)
        self._zoom = min(max(SMALLEST_WIDTH // columns, 1), room)
        width, height = max(round(columns * self._zoom), 1), max(round(rows * self._zoom), 1)
        data = cv2.imencode(".ppm", cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA))[1].tobytes()
        self._photo.configure(data=data, format="ppm", width=width, height=height)
        self._status.configure(text=picking.message, wraplength=width - 12)


def _followed(
    tracker: str, parameters: Mapping[str, float], frames: Sequence[Frame], choices: Sequence[Choice]
) -> list[Sighting]:
    targets = Targets(tracker, parameters)
    for index, choice in enumerate(choices):
        targets.select(id_of(index), choice)
    for frame in frames:
        sightings, refusals = targets.update(frame)
        if refusals:
            raise ValueError(refusals[0])
    return sightings
