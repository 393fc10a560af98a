const TEMPLATE = /\{\{-?\s*(?:[.$]|\/\*|(?:if|range|with|define|include|template|toYaml)\b)/;

/** Whether a text that does not parse is a Go template, such as a chart's. */
export function isTemplate(text: string): boolean {
  return TEMPLATE.test(text);
}
