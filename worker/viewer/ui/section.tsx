import type { ComponentChildren, VNode } from "preact";

type SectionProps = {
  id: string;
  title: string;
  about?: string;
  action?: ComponentChildren;
  children: ComponentChildren;
};

export function Section({ id, title, about, action, children }: SectionProps): VNode {
  return (
    <section id={id} class="card section" aria-label={title} tabIndex={-1}>
      <div class="section-head">
        <div>
          <h2>{title}</h2>
          {about && <p class="muted">{about}</p>}
        </div>
        {action}
      </div>
      {children}
    </section>
  );
}
