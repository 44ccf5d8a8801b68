/**
 * Keeps --view-height and --view-top on the part of the window that a keyboard leaves free.
 * Safari lays its keyboard over the page instead of resizing it.
 */
export function followViewport(): void {
  const view = window.visualViewport;
  if (!view) return;
  const { style } = document.documentElement;
  const update = (): void => {
    // Pinching also shrinks the visual viewport, and must not reflow the page.
    const covered = view.scale < 1.01 && view.height < document.documentElement.clientHeight - 1;
    style.setProperty("--view-height", covered ? `${view.height}px` : "");
    style.setProperty("--view-top", covered ? `${view.offsetTop}px` : "");
  };
  view.addEventListener("resize", update);
  view.addEventListener("scroll", update);
}
