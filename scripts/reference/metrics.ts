import { Metrics } from '../../src/commands/serve/metrics.js';
import { code, page, prose, table } from './markdown.js';

export function metricsPage(): string {
  const rows = new Metrics().registry.getMetricsAsArray().map((metric) => {
    const labels = 'labelNames' in metric && Array.isArray(metric.labelNames) ? metric.labelNames : [];
    return [code(metric.name), String(metric.type), labels.map(code).join(', '), prose(metric.help)];
  });
  return page('src/commands/serve', [
    '# Metrics',
    '`statusgate serve` has these at `/metrics`.',
    ...table(['Name', 'Type', 'Labels', 'Meaning'], rows.sort()),
  ]);
}
