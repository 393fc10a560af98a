// The checks on spec.conversion.

import { nameChecks } from '../../../model/index.js';
import { parseUrl } from '../../cel/index.js';
import type { Conversion, Service } from '../definition/definition.js';
import { type Fault, forbidden, invalid, required, unsupported } from '../faults.js';
import type { CrdCause } from '../types.js';
import { CrdPlace, type ReportFault } from './place.js';

const STRATEGIES = ['None', 'Webhook'];
const URL_FORM = '; desired format: https://host[/path]';

function urlFaults(text: string): Fault[] {
  const url = parseUrl(text);
  if (typeof url === 'string') return [required(`url must be a valid URL: ${url}${URL_FORM}`)];
  const { scheme, authority: { user = '', host = '' } = {}, query, fragment } = url;
  return [
    scheme !== 'https' && invalid(scheme, `'https' is the only allowed URL scheme${URL_FORM}`),
    host === '' && invalid('', `host must be specified${URL_FORM}`),
    user !== '' && invalid(user.slice(0, -1), 'user information is not permitted in the URL'),
    Boolean(fragment) && invalid(fragment, 'fragments are not permitted in the URL'),
    Boolean(query) && invalid(query, 'query parameters are not permitted in the URL'),
  ].filter((fault) => fault !== false);
}

function checkService({ name, namespace, path = '', port = 443 }: Service, place: CrdPlace, report: ReportFault): void {
  // The server has these two the wrong way round.
  if (!namespace) report(place.child('name', ['namespace']), required());
  if (!name) report(place.child('namespace', ['name']), required());
  if (port < 1 || port > 65535) {
    report(place.child('port'), invalid(port, 'port is not valid: must be between 1 and 65535, inclusive'));
  }
  if (path === '' || path === '/') return;
  const badPath = (detail: string): void => report(place.child('path'), invalid(path, detail));
  if (!path.startsWith('/')) badPath("must start with a '/'");
  for (const [index, segment] of path.slice(1).replace(/\/$/, '').split('/').entries()) {
    if (segment === '') badPath(`segment[${index}] may not be empty`);
    else for (const problem of nameChecks.dns1123Subdomain(segment)) badPath(`segment[${index}]: ${problem}`);
  }
}

function checkReviewVersions(versions: string[], place: CrdPlace, report: ReportFault): void {
  for (const [index, version] of versions.entries()) {
    const problems = versions.indexOf(version) < index ? ['duplicate version'] : nameChecks.dns1035Label(version);
    for (const problem of problems) report(place.item(index), invalid(version, problem));
  }
  if (!versions.includes('v1') && !versions.includes('v1beta1')) {
    report(place, invalid(versions, 'must include at least one of v1, v1beta1'));
  }
}

export function checkConversion({ strategy, webhook }: Conversion, preservesUnknown: boolean): CrdCause[] {
  const causes: CrdCause[] = [];
  const report: ReportFault = (place, fault) => causes.push(place.cause('conversion', fault));
  const place = CrdPlace.at('spec.conversion');
  const client = place.child('webhookClientConfig', ['webhook', 'clientConfig']);
  const review = place.child('conversionReviewVersions', ['webhook', 'conversionReviewVersions']);
  const { clientConfig, conversionReviewVersions } = webhook ?? {};
  if (preservesUnknown && strategy !== 'None') {
    report(place.child('strategy'), invalid(strategy ?? '', 'must be None if spec.preserveUnknownFields is true'));
  }
  if (strategy === undefined) report(place.child('strategy'), required());
  else if (!STRATEGIES.includes(strategy)) report(place.child('strategy'), unsupported(strategy, STRATEGIES));
  if (strategy !== 'Webhook') {
    const unwanted = forbidden('should not be set when strategy is not set to Webhook');
    if (clientConfig) report(client, unwanted);
    if (conversionReviewVersions) report(review, unwanted);
    return causes;
  }
  const { url, service } = clientConfig ?? {};
  if (!clientConfig) report(client, required('required when strategy is set to Webhook'));
  else if (url !== undefined && !service) for (const fault of urlFaults(url)) report(client.child('url'), fault);
  else if (url === undefined && service) checkService(service, client.child('service'), report);
  else report(client, required('exactly one of url or service is required'));
  if (conversionReviewVersions) checkReviewVersions(conversionReviewVersions, review, report);
  else report(review, required());
  return causes;
}
