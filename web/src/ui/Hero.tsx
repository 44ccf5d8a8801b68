import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";

interface HeroProps {
  icon: LucideIcon;
  title: string;
  children: ReactNode;
}

/** Fills a page that has no conversation to show. */
export function Hero({ icon: Icon, title, children }: HeroProps): ReactNode {
  return (
    <div className="hero-frame">
      <section className="hero" aria-label={title}>
        <span className="hero-icon">
          <Icon />
        </span>
        <h2>{title}</h2>
        {children}
      </section>
    </div>
  );
}
