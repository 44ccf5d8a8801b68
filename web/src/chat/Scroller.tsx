import { ArrowDown } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { t } from "../i18n/t";
import { IconButton } from "../ui/IconButton";

const AT_END_PX = 24;
const FAR_FROM_END_PX = 160;

interface ScrollerProps {
  /** Whenever this changes, the view goes back to following the end. */
  followKey: unknown;
  children: ReactNode;
}

/** Follows the end of its content, until the user scrolls up or opens something, or an element sends "reveal". */
export function Scroller({ followKey, children }: ScrollerProps): ReactNode {
  const viewport = useRef<HTMLElement>(null);
  const following = useRef(true);
  const [far, setFar] = useState(false);

  useEffect(() => {
    const view = viewport.current;
    if (!view?.firstElementChild) return;
    const distance = (): number => view.scrollHeight - view.scrollTop - view.clientHeight;
    let lastTop = view.scrollTop;
    const noteScroll = (): void => {
      if (view.scrollTop < lastTop && distance() > 1) following.current = false;
      else if (view.scrollTop > lastTop && distance() <= AT_END_PX) following.current = true;
      lastTop = view.scrollTop;
    };
    const update = (): void => setFar(!following.current && distance() > FAR_FROM_END_PX);
    const observer = new ResizeObserver(() => {
      if (following.current) {
        view.scrollTop = view.scrollHeight;
        lastTop = view.scrollTop;
      }
      update();
    });
    observer.observe(view);
    observer.observe(view.firstElementChild);
    const owner = new AbortController();
    view.addEventListener("scroll", noteScroll, owner);
    view.addEventListener("scroll", update, owner);
    const noteReading = ({ target }: Event): void => {
      if (target instanceof Element && target.closest("summary, .pager")) following.current = false;
    };
    view.addEventListener("click", noteReading, owner);
    const reveal = ({ target }: Event): void => {
      following.current = false;
      if (target instanceof Element)
        view.scrollBy(0, target.getBoundingClientRect().top - view.getBoundingClientRect().top - AT_END_PX);
      lastTop = view.scrollTop;
    };
    view.addEventListener("reveal", reveal, owner);
    return () => {
      observer.disconnect();
      owner.abort();
    };
  }, []);

  const follow = (): void => {
    following.current = true;
    viewport.current?.scrollTo({ top: viewport.current.scrollHeight });
  };
  // biome-ignore lint/correctness/useExhaustiveDependencies: the key is the trigger
  useEffect(follow, [followKey]);

  return (
    <div className="scroller-frame">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: lets a keyboard scroll the conversation */}
      <section ref={viewport} className="scroller" aria-label={t("Conversation")} tabIndex={0}>
        <div className="scroller-content">{children}</div>
      </section>
      {far && <IconButton className="round to-end" label={t("Scroll to the end")} icon={ArrowDown} onClick={follow} />}
    </div>
  );
}
