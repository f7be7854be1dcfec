import DOMPurify from "dompurify";
import { h, type ComponentChild } from "preact";
import { useMemo } from "preact/hooks";
import { markdownToHtml } from "./richtext";
import { imageUrl, linkUrl } from "./urls";

const allowed = {
  ALLOWED_TAGS:
    "a blockquote br code del em h1 h2 h3 h4 h5 h6 hr img li ol p pre strong table tbody td th thead tr ul".split(" "),
  ALLOWED_ATTR: ["align", "alt", "data-marker", "href", "src", "start", "title", "value"],
  RETURN_DOM_FRAGMENT: true as const,
};

function parseMarkdown(text: string): DocumentFragment {
  return DOMPurify.sanitize(markdownToHtml(text), allowed) ?? new DocumentFragment();
}

/** The words of Markdown, with line breaks around each line, item and cell. */
export function markdownWords(text: string): string {
  const fragment = parseMarkdown(text);
  for (const element of fragment.querySelectorAll(":not(a, code, del, em, strong)")) {
    element.replaceWith("\n", ...element.childNodes, "\n");
  }

  return fragment.textContent.trim();
}

/** Draws Markdown. As the text grows its elements are kept, and with them selection and focus. */
export function Markdown({ text }: { text: string }) {
  const children = useMemo(() => childrenOf(parseMarkdown(text)), [text]);
  return (
    <div class="tw-markdown" dir="auto">
      {children}
    </div>
  );
}

function childrenOf(parent: Node): ComponentChild[] {
  return Array.from(parent.childNodes, (node) => (node instanceof Element ? draw(node) : node.textContent));
}

function draw(element: Element): ComponentChild {
  const attributes = Object.fromEntries(Array.from(element.attributes, ({ name, value }) => [name, value]));
  const children = childrenOf(element);
  switch (element.localName) {
    case "a":
      return (
        <a href={linkUrl(attributes.href)} title={attributes.title} target="_blank" rel="noopener noreferrer">
          {children}
        </a>
      );
    case "img":
      return <img src={imageUrl(attributes.src)} alt={attributes.alt ?? ""} referrerpolicy="no-referrer" />;
    case "pre":
      return (
        <pre tabindex={0} dir="ltr">
          {children}
        </pre>
      );
    case "table":
      return <table tabindex={0}>{children}</table>;
    default:
      return h(element.localName, attributes, children);
  }
}
