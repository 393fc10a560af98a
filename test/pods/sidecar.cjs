// Runs beside a replica, as its way to the API server, and makes it lag. A GET of /MODE on the control port sets the mode:
//   silent: its watches of policy objects get no more events, though they stay open
//   deaf:   its other requests for policy objects get no answer either
//   well:   everything passes
const { readFileSync } = require('node:fs');
const http = require('node:http');
const https = require('node:https');

const account = (file) => readFileSync(`/var/run/secrets/kubernetes.io/serviceaccount/${file}`, 'utf8');
const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = process.env;
const agent = new https.Agent({ ca: account('ca.crt'), keepAlive: true });
const held = new Set();
let mode = 'well';

function forward(request, response) {
  const { method, url: path } = request;
  const isHeld = () =>
    path.startsWith('/apis/statusgate.dev/v1/') && (mode === 'deaf' || (mode === 'silent' && path.includes('watch=')));
  const headers = { ...request.headers, host, authorization: `Bearer ${account('token')}` };
  const upstream = https.request({ host, port, method, path, headers, agent }, (answer) => {
    const pass = (send) => (isHeld() ? held.add(response) : send());
    pass(() => response.writeHead(answer.statusCode, answer.headers).flushHeaders());
    answer.on('data', (chunk) => pass(() => response.write(chunk)));
    answer.on('end', () => pass(() => response.end())).on('error', () => response.destroy());
  });
  request.pipe(upstream).on('error', () => response.destroy());
  response.on('close', () => response.writableEnded || upstream.destroy());
}

function control(request, response) {
  mode = request.url.slice(1);
  for (const one of mode === 'well' ? held : []) one.destroy();
  response.end();
}

http.createServer({ keepAliveTimeout: 0 }, forward).listen(8001, '127.0.0.1');
http.createServer(control).listen(8002);
