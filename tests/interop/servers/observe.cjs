// Preloaded into each Node server. Logs requests as uvicorn does, so that one counter serves both.
require('node:diagnostics_channel').subscribe('http.server.request.start', ({ request, server }) => {
  // On a busy machine the peer can pause past Node's idle limit, and then fails its next step.
  server.keepAliveTimeout = 0;
  console.log(`"${request.method} ${request.url} HTTP/1.1"`);
});
