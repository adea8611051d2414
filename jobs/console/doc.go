// Package console is the web console and the JSON API of a [jobs.Scheduler],
// as one [net/http.Handler] with every asset built in.
//
// A new console lets nobody in. Give it any of:
//
//   - users of its own: [Console.EnsureAdmin] creates the first, who adds the rest;
//   - a bearer token for the API: [WithAdminToken];
//   - the program's own login, in place of those users: [WithAuthenticator].
//
// Users, sessions and the audit trail live in the scheduler's store, so every
// console on one database shares them. [WithPrefix] moves the console from "/".
// [WithCenter] adds remote workers, their tokens and the logs of runs.
//
// The API is under /api/v1, and describes itself at /api/v1/openapi.yaml.
package console
