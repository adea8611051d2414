openapi: 3.0.3
info:
  title: Punctual
  version: "1"
  description: |
    Jobs, runs, workers and users. `x-role` is the least role that a call needs.
    A list that has more to give has a `next`: pass it as `after`.
servers:
  - url: /api/v1
security:
  - token: []
  - session: []

paths:
  /jobs:
    get:
      operationId: listJobs
      summary: List jobs, by name
      x-role: viewer
      parameters:
        - $ref: "#/components/parameters/search"
        - $ref: "#/components/parameters/group"
        - $ref: "#/components/parameters/app"
        - $ref: "#/components/parameters/paused"
        - $ref: "#/components/parameters/failing"
        - $ref: "#/components/parameters/ended"
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/limit"
      responses:
        "200": {$ref: "#/components/responses/Jobs"}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: applyJobs
      summary: Create or replace many jobs, all or nothing
      x-role: operator
      parameters:
        - $ref: "#/components/parameters/dryRun"
        - $ref: "#/components/parameters/createOnly"
        - {name: prune, in: query, schema: {type: boolean}, description: Also delete the other jobs of the given apps and group. One of the jobs that are put must be of those.}
        - $ref: "#/components/parameters/app"
        - {name: group, in: query, schema: {type: string}}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                calendars: {type: array, items: {$ref: "#/components/schemas/Calendar"}}
                jobs: {type: array, items: {$ref: "#/components/schemas/Job"}}
      responses:
        "200":
          description: What became of each job, then of those that were pruned, then of each calendar.
          content:
            application/json:
              schema:
                type: object
                required: [changes]
                properties:
                  changes: {type: array, items: {$ref: "#/components/schemas/Change"}}
        default: {$ref: "#/components/responses/Error"}

  /jobs/{name}:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: getJob
      summary: Get a job
      x-role: viewer
      responses:
        "200":
          description: The job, with its present state.
          content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}
        default: {$ref: "#/components/responses/Error"}
    put:
      operationId: putJob
      summary: Create or replace a job
      description: An unchanged trigger keeps its next time, and a paused job stays paused.
      x-role: operator
      parameters:
        - $ref: "#/components/parameters/dryRun"
        - $ref: "#/components/parameters/createOnly"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}
      responses:
        "200":
          description: What became of the job.
          content: {application/json: {schema: {$ref: "#/components/schemas/Change"}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: deleteJob
      summary: Delete a job
      x-role: operator
      responses: &done
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Error"}

  /jobs/{name}/pause:
    parameters: [{$ref: "#/components/parameters/name"}]
    post: {operationId: pauseJob, summary: Pause a job, x-role: operator, responses: *done}

  /jobs/{name}/resume:
    parameters: [{$ref: "#/components/parameters/name"}]
    post: {operationId: resumeJob, summary: Resume a job from its next time, x-role: operator, responses: *done}

  /jobs/{name}/run:
    parameters: [{$ref: "#/components/parameters/name"}]
    post:
      operationId: runJob
      summary: Queue a run now, even of a paused job
      x-role: operator
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                params: {type: string, description: "For this run, in place of the job's."}
      responses: &run
        "200":
          description: The run.
          content: {application/json: {schema: {$ref: "#/components/schemas/Run"}}}
        default: {$ref: "#/components/responses/Error"}

  /jobs/{name}/requests:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: listRequests
      summary: List the job's requests that wait to start, the soonest first
      description: The job itself has their number.
      x-role: viewer
      parameters:
        - {name: key, in: query, schema: {type: string}, description: "Only keys that start with this, in the order of the keys."}
        - $ref: "#/components/parameters/tenant"
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: A page of requests.
          content:
            application/json:
              schema:
                type: object
                required: [requests]
                properties:
                  requests: {type: array, items: {$ref: "#/components/schemas/Request"}}
                  next: {type: string}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: enqueue
      summary: Ask for runs of the job, now or later; all or nothing
      x-role: operator
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [requests]
              properties:
                requests: {type: array, minItems: 1, items: {$ref: "#/components/schemas/Request"}}
      responses:
        "204": {description: They are stored.}
        default: {$ref: "#/components/responses/Error"}

  /jobs/{name}/waiting:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: getWaiting
      summary: Say how much of the job's work is due and has not started, and why
      x-role: viewer
      responses:
        "200":
          description: The counts, and the busiest tenants.
          content: {application/json: {schema: {$ref: "#/components/schemas/Waiting"}}}
        default: {$ref: "#/components/responses/Error"}

  /jobs/{name}/withdraw:
    parameters: [{$ref: "#/components/parameters/name"}]
    post:
      operationId: withdraw
      summary: Take back waiting requests by their keys
      description: A request that is running goes on. A key that no request has is no error.
      x-role: operator
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [keys]
              properties:
                keys: {type: array, minItems: 1, items: {type: string}}
      responses:
        "200":
          description: How many were waiting.
          content: {application/json: {schema: {type: object, required: [withdrawn], properties: {withdrawn: {type: integer}}}}}
        default: {$ref: "#/components/responses/Error"}

  /jobs/{name}/backfill:
    parameters: [{$ref: "#/components/parameters/name"}]
    post:
      operationId: backfill
      summary: Queue a run for each of the job's times in a range that has passed
      description: Both bounds are included, and so are times that have had a run. At most 10,000 times; all or nothing.
      x-role: operator
      parameters: [{$ref: "#/components/parameters/dryRun"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [from, to]
              properties:
                from: {type: string, format: date-time}
                to: {type: string, format: date-time}
      responses:
        "200":
          description: The runs that were queued, or would be.
          content: {application/json: {schema: {$ref: "#/components/schemas/Backfill"}}}
        default: {$ref: "#/components/responses/Error"}

  /batch/pause:
    post:
      operationId: pauseJobs
      summary: Pause many jobs, all or nothing
      description: Takes either names in the body, or filters. To select every job, say `all`.
      x-role: operator
      parameters: &selection
        - $ref: "#/components/parameters/search"
        - $ref: "#/components/parameters/group"
        - $ref: "#/components/parameters/app"
        - $ref: "#/components/parameters/paused"
        - $ref: "#/components/parameters/failing"
        - $ref: "#/components/parameters/ended"
        - {name: all, in: query, schema: {type: boolean}, description: Needed if there is no filter and no name.}
        - {name: dryRun, in: query, schema: {type: boolean}, description: "Name the jobs that would change, and change nothing."}
      requestBody: &names
        content:
          application/json:
            schema:
              type: object
              properties:
                names: {type: array, items: {type: string}}
      responses: &selected
        "200":
          description: For filters or a dry run, the jobs that changed or would. Those that were as asked already are left out.
          content:
            application/json:
              schema:
                type: object
                required: [names]
                properties:
                  names: {type: array, items: {type: string}}
        "204": {description: "For names, done."}
        default: {$ref: "#/components/responses/Error"}

  /batch/resume:
    post: {operationId: resumeJobs, summary: "Resume many jobs, as /batch/pause", x-role: operator, parameters: *selection, requestBody: *names, responses: *selected}

  /batch/delete:
    post: {operationId: deleteJobs, summary: "Delete many jobs, as /batch/pause", x-role: operator, parameters: *selection, requestBody: *names, responses: *selected}

  /batch/rerun:
    post:
      operationId: rerunRuns
      summary: Rerun every ended run that matches and has not been rerun
      description: |
        It passes over a run that /runs/{id}/rerun would refuse, so a dry run may count more.
        If it stops partway, as when a job's queue is full, the error says how many it has rerun, and a second call goes on with the rest.
      x-role: operator
      parameters: &matchingRuns
        - $ref: "#/components/parameters/job"
        - $ref: "#/components/parameters/app"
        - $ref: "#/components/parameters/tenant"
        - $ref: "#/components/parameters/state"
        - $ref: "#/components/parameters/plannedFrom"
        - $ref: "#/components/parameters/plannedTo"
        - $ref: "#/components/parameters/endedFrom"
        - $ref: "#/components/parameters/endedTo"
        - {name: all, in: query, schema: {type: boolean}, description: Needed if there is no filter.}
        - {name: dryRun, in: query, schema: {type: boolean}, description: "Count the runs, and change nothing."}
      responses: &counted
        "200":
          description: How many runs that was, or would be.
          content: {application/json: {schema: {type: object, required: [count], properties: {count: {type: integer}}}}}
        default: {$ref: "#/components/responses/Error"}

  /batch/cancel:
    post: {operationId: cancelRuns, summary: Cancel every open run that matches, x-role: operator, parameters: *matchingRuns, responses: *counted}

  /preview:
    post:
      operationId: previewTrigger
      summary: Say what a trigger means, and when it would fire
      x-role: viewer
      parameters:
        - {name: count, in: query, schema: {type: integer, minimum: 0, default: 5}}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Trigger"}}}
      responses:
        "200":
          description: The trigger in plain English, and its next times.
          content: {application/json: {schema: {$ref: "#/components/schemas/Preview"}}}
        default: {$ref: "#/components/responses/Error"}

  /groups:
    get:
      operationId: listGroups
      summary: List the groups that jobs use
      x-role: viewer
      responses:
        "200":
          description: Their names. A user with chosen apps gets none.
          content:
            application/json:
              schema:
                type: object
                required: [groups]
                properties:
                  groups: {type: array, items: {type: string}}
        default: {$ref: "#/components/responses/Error"}

  /groups/{name}/pause:
    parameters: [{$ref: "#/components/parameters/name"}]
    post: {operationId: pauseGroup, summary: Pause a group, description: Needs access to all apps., x-role: operator, responses: *done}

  /groups/{name}/resume:
    parameters: [{$ref: "#/components/parameters/name"}]
    post: {operationId: resumeGroup, summary: Resume a group, description: Needs access to all apps., x-role: operator, responses: *done}

  /calendars:
    get:
      operationId: listCalendars
      summary: List calendars
      x-role: viewer
      responses:
        "200":
          description: All calendars.
          content:
            application/json:
              schema:
                type: object
                required: [calendars]
                properties:
                  calendars: {type: array, items: {$ref: "#/components/schemas/Calendar"}}
        default: {$ref: "#/components/responses/Error"}

  /calendars/{name}:
    parameters: [{$ref: "#/components/parameters/name"}]
    put:
      operationId: putCalendar
      summary: Create or replace a calendar
      description: Needs access to all apps.
      x-role: operator
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Calendar"}}}
      responses: *done
    delete: {operationId: deleteCalendar, summary: Delete a calendar that no job uses, description: Needs access to all apps., x-role: operator, responses: *done}

  /runs:
    get:
      operationId: listRuns
      summary: List runs, the latest planned time first
      x-role: viewer
      parameters:
        - $ref: "#/components/parameters/job"
        - $ref: "#/components/parameters/app"
        - $ref: "#/components/parameters/tenant"
        - $ref: "#/components/parameters/state"
        - $ref: "#/components/parameters/plannedFrom"
        - $ref: "#/components/parameters/plannedTo"
        - $ref: "#/components/parameters/endedFrom"
        - $ref: "#/components/parameters/endedTo"
        - {name: notRerun, in: query, schema: {type: boolean}, description: Leave out the runs that have been rerun.}
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: A page of runs.
          content:
            application/json:
              schema:
                type: object
                required: [runs]
                properties:
                  runs: {type: array, items: {$ref: "#/components/schemas/Run"}}
                  next: {type: string}
        default: {$ref: "#/components/responses/Error"}

  /runs/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    get: {operationId: getRun, summary: Get a run, x-role: viewer, responses: *run}

  /runs/{id}/attempts:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: listAttempts
      summary: List a run's attempts and shards, the oldest first
      x-role: viewer
      responses:
        "200":
          description: All of them.
          content:
            application/json:
              schema:
                type: object
                required: [attempts]
                properties:
                  attempts: {type: array, items: {$ref: "#/components/schemas/Attempt"}}
        default: {$ref: "#/components/responses/Error"}

  /runs/{id}/log:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: readLog
      summary: Read a run's log from its worker
      description: Only with a center.
      x-role: viewer
      parameters:
        - {name: attempt, in: query, schema: {type: integer, format: int64}, description: "An attempt's id. The default is the latest or, of shards, the first that failed."}
        - {name: from, in: query, schema: {type: integer, minimum: 1, default: 1}, description: The first line to read.}
      responses:
        "200":
          description: Some lines.
          content: {application/json: {schema: {$ref: "#/components/schemas/Log"}}}
        default: {$ref: "#/components/responses/Error"}

  /runs/{id}/cancel:
    parameters: [{$ref: "#/components/parameters/id"}]
    post: {operationId: cancelRun, summary: "End a waiting run, or ask a running one to stop", x-role: operator, responses: *done}

  /runs/{id}/rerun:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: rerun
      summary: Queue an ended run again, or end a retrying run's backoff
      description: |
        The rerun has the same planned time, and the job's present parameters unless the run had its own. A child stays in its flow, which goes on from there.
        For a retrying run, the next attempt is due now, and the reply is that same run.
        Answers 409 for any other open run, for one that has been rerun, and for a skipped join whose parents have not all succeeded.
      x-role: operator
      responses: *run

  /runs/{id}/flow:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getFlow
      summary: List the runs of the flow that a run is in
      x-role: viewer
      responses:
        "200":
          description: The flow's root and all that descends from it, the oldest first.
          content:
            application/json:
              schema:
                type: object
                required: [runs]
                properties:
                  runs: {type: array, items: {$ref: "#/components/schemas/Run"}}
        default: {$ref: "#/components/responses/Error"}

  /counts:
    get:
      operationId: getCounts
      summary: Count jobs and open runs
      x-role: viewer
      parameters: [{$ref: "#/components/parameters/app"}]
      responses:
        "200":
          description: The totals at this moment.
          content: {application/json: {schema: {$ref: "#/components/schemas/Counts"}}}
        default: {$ref: "#/components/responses/Error"}

  /stats:
    get:
      operationId: getStats
      summary: Sum up outcomes and lateness over time
      x-role: viewer
      parameters:
        - $ref: "#/components/parameters/app"
        - {name: from, in: query, schema: {type: string, format: date-time}, description: The default is a day before `to`.}
        - {name: to, in: query, schema: {type: string, format: date-time}, description: The default is now.}
        - {name: step, in: query, schema: {type: string, default: 1h}, description: "Whole minutes, which are kept for two days, or whole hours."}
      responses:
        "200":
          description: One bucket for each step, the oldest first.
          content:
            application/json:
              schema:
                type: object
                required: [buckets]
                properties:
                  buckets: {type: array, items: {$ref: "#/components/schemas/Bucket"}}
        default: {$ref: "#/components/responses/Error"}

  /upcoming:
    get:
      operationId: listUpcoming
      summary: List jobs by their next time
      x-role: viewer
      parameters:
        - $ref: "#/components/parameters/app"
        - $ref: "#/components/parameters/limit"
      responses:
        "200": {$ref: "#/components/responses/Jobs"}
        default: {$ref: "#/components/responses/Error"}

  /nodes:
    get:
      operationId: listNodes
      summary: List the schedulers that are running
      x-role: viewer
      responses:
        "200":
          description: All of them.
          content:
            application/json:
              schema:
                type: object
                required: [nodes]
                properties:
                  nodes: {type: array, items: {$ref: "#/components/schemas/Node"}}
        default: {$ref: "#/components/responses/Error"}

  /apps:
    get:
      operationId: listApps
      summary: List apps, with their workers
      description: Only with a center.
      x-role: viewer
      responses:
        "200":
          description: All of them, by name.
          content:
            application/json:
              schema:
                type: object
                required: [apps]
                properties:
                  apps: {type: array, items: {$ref: "#/components/schemas/App"}}
        default: {$ref: "#/components/responses/Error"}

  /apps/{name}:
    parameters: [{$ref: "#/components/parameters/name"}]
    put:
      operationId: putApp
      summary: Create an app, or set its fixed addresses
      description: Only with a center.
      x-role: admin
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                addresses: {type: array, items: {type: string}, description: "With none, workers register by themselves."}
      responses: *done
    delete: {operationId: deleteApp, summary: "Delete an app's token and addresses", description: Only with a center., x-role: admin, responses: *done}

  /apps/{name}/token:
    parameters: [{$ref: "#/components/parameters/name"}]
    post:
      operationId: rotateToken
      summary: Give an app a new token of its own
      description: Only with a center.
      x-role: admin
      responses:
        "200":
          description: The token, which no other call gives.
          content:
            application/json:
              schema:
                type: object
                required: [token]
                properties:
                  token: {type: string}
        default: {$ref: "#/components/responses/Error"}

  /apps/{name}/channels:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: getAppChannels
      summary: Say where an app's alerts go
      description: Only with a center.
      x-role: admin
      responses:
        "200":
          description: With none, they go to the default channels.
          content: &channelNames
            application/json:
              schema:
                type: object
                required: [channels]
                properties:
                  channels: {type: array, maxItems: 20, items: {type: string}, description: "Names of channels, e-mail addresses, or none."}
                  warning: {type: string, readOnly: true, description: "Why one of them leads nowhere, if one does."}
        default: {$ref: "#/components/responses/Error"}
    put:
      operationId: putAppChannels
      summary: Choose the channels of an app, and of its jobs that name none
      description: Only with a center.
      x-role: admin
      requestBody: {content: *channelNames}
      responses: *done

  /channels:
    get:
      operationId: listChannels
      summary: List the channels that alerts go to
      description: Only with a center.
      x-role: admin
      responses:
        "200":
          description: All of them, by name.
          content:
            application/json:
              schema:
                type: object
                required: [channels]
                properties:
                  channels: {type: array, items: {$ref: "#/components/schemas/Channel"}}
        default: {$ref: "#/components/responses/Error"}

  /channels/{name}:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: getChannel
      summary: Get a channel, with its last deliveries
      description: Only with a center.
      x-role: admin
      responses:
        "200":
          description: The channel, without its URL and secret.
          content: {application/json: {schema: {$ref: "#/components/schemas/Channel"}}}
        default: {$ref: "#/components/responses/Error"}
    put:
      operationId: putChannel
      summary: Create or replace a channel, and try again what failed on it
      description: Only with a center. With no url it keeps the stored one, and with no secret either, the stored secret.
      x-role: admin
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Channel"}}}
      responses: *done
    delete: {operationId: deleteChannel, summary: "Delete a channel, with the alerts that wait for it", description: Only with a center., x-role: admin, responses: *done}

  /channels/{name}/loss:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: getChannelLoss
      summary: Say who would lose alerts if the channel were deleted
      description: Only with a center.
      x-role: admin
      responses:
        "200":
          description: The apps and jobs with an event that reaches someone today, and would then reach nobody.
          content:
            application/json:
              schema:
                type: object
                required: [apps, jobs, moreJobs]
                properties:
                  apps: {type: array, items: {type: string}}
                  jobs: {type: array, items: {type: string}, description: "The first 20, by name."}
                  moreJobs: {type: integer, description: How many further jobs there are.}
        default: {$ref: "#/components/responses/Error"}

  /channels/{name}/test:
    parameters: [{$ref: "#/components/parameters/name"}]
    post: {operationId: testChannel, summary: Send a test message now, description: "Only with a center. If the service does not take it for every recipient, the status is 502, and the message says who got it.", x-role: admin, responses: *done}

  /users:
    get:
      operationId: listUsers
      summary: List users
      description: Only with the console's own login.
      x-role: admin
      responses:
        "200":
          description: All of them, by name.
          content:
            application/json:
              schema:
                type: object
                required: [users]
                properties:
                  users: {type: array, items: {$ref: "#/components/schemas/User"}}
        default: {$ref: "#/components/responses/Error"}

  /users/{name}:
    parameters: [{$ref: "#/components/parameters/name"}]
    put:
      operationId: putUser
      summary: Create or change a user
      description: Only with the console's own login.
      x-role: admin
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/User"}}}
      responses:
        "200":
          description: The user.
          content: {application/json: {schema: {$ref: "#/components/schemas/User"}}}
        default: {$ref: "#/components/responses/Error"}
    delete: {operationId: deleteUser, summary: Delete a user, description: Only with the console's own login., x-role: admin, responses: *done}

  /audit:
    get:
      operationId: listAudit
      summary: Read the audit trail, the latest entry first
      description: With `user` or `search`, a page may be short or empty and still have a `next`.
      x-role: admin
      parameters:
        - {name: user, in: query, schema: {type: string}, description: "The whole name, in any case."}
        - {name: job, in: query, schema: {type: string}, description: "Only what was done to the job of this name, alone or with others."}
        - {name: search, in: query, schema: {type: string}, description: "Words that are each part of the user, action, subject, detail or address, in any case."}
        - {name: from, in: query, schema: {type: string, format: date-time}, description: At or after this time.}
        - {name: to, in: query, schema: {type: string, format: date-time}, description: Before this time.}
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/limit"
      responses: &entries
        "200":
          description: A page of entries.
          content:
            application/json:
              schema:
                type: object
                required: [entries]
                properties:
                  entries: {type: array, items: {$ref: "#/components/schemas/AuditEntry"}}
                  next: {type: string}
        default: {$ref: "#/components/responses/Error"}

  /jobs/{name}/changes:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: listJobChanges
      summary: "Read who has created, changed, paused and resumed a job, the latest first"
      x-role: viewer
      parameters:
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/limit"
      responses: *entries

  /openapi.yaml:
    get:
      operationId: getOpenAPI
      summary: Get this file
      x-role: viewer
      responses:
        "200":
          description: This file.
          content: {application/yaml: {schema: {type: object}}}
        default: {$ref: "#/components/responses/Error"}

components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: The admin token.}
    session: {type: apiKey, in: cookie, name: punctual_session, description: A login to the console.}

  parameters:
    name: {name: name, in: path, required: true, schema: {type: string}}
    id: {name: id, in: path, required: true, schema: {type: integer, format: int64}}
    app: {name: app, in: query, schema: {type: array, items: {type: string}}, description: Only these apps.}
    search: {name: search, in: query, schema: {type: string}, description: "Words that are each part of the name, group, handler, app or description, in any case."}
    group: {name: group, in: query, schema: {type: string}}
    paused: {name: paused, in: query, schema: {type: boolean}, description: By itself or with its group.}
    failing: {name: failing, in: query, schema: {type: boolean}, description: Only jobs whose last outcome was a failure.}
    ended: {name: ended, in: query, schema: {type: boolean}, description: "Only jobs whose triggers have no time left, and that have no open run or request."}
    job: {name: job, in: query, schema: {type: string}, description: The job's whole name.}
    tenant: {name: tenant, in: query, schema: {type: string}}
    state: {name: state, in: query, schema: {type: array, items: {$ref: "#/components/schemas/State"}}}
    plannedFrom: {name: from, in: query, schema: {type: string, format: date-time}, description: Planned at or after this time.}
    plannedTo: {name: to, in: query, schema: {type: string, format: date-time}, description: Planned before this time.}
    endedFrom: {name: endedFrom, in: query, schema: {type: string, format: date-time}, description: Ended at or after this time.}
    endedTo: {name: endedTo, in: query, schema: {type: string, format: date-time}, description: Ended before this time.}
    after: {name: after, in: query, schema: {type: string}, description: The `next` of the page before.}
    limit: {name: limit, in: query, schema: {type: integer, minimum: 0, default: 50}, description: A page never has more than 1000.}
    dryRun: {name: dryRun, in: query, schema: {type: boolean}, description: "Check and report, but store nothing."}
    createOnly: {name: createOnly, in: query, schema: {type: boolean}, description: Answer 409 if a job exists.}

  responses:
    Error:
      description: A refusal or a failure.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    Jobs:
      description: A page of jobs.
      content:
        application/json:
          schema:
            type: object
            required: [jobs]
            properties:
              jobs: {type: array, items: {$ref: "#/components/schemas/Job"}}
              next: {type: string}

  schemas:
    Duration: {type: string, example: 1h30m, description: "A number and a unit, repeated: ms, s, m, h, d or w."}
    Rate: {type: string, example: 500/15m, description: "At most so many attempts start in any such stretch of time, in the whole cluster."}

    Job:
      type: object
      required: [handler]
      properties:
        name: {type: string, description: Unique in the store. The path may give it instead.}
        group: {type: string}
        description: {type: string}
        handler: {type: string}
        params: {type: string, description: Passed to the handler as they are.}
        triggers: {type: array, items: {$ref: "#/components/schemas/Trigger"}}
        missed: {type: string, enum: [latest, all, skip], description: Which planned times that have passed get a run. The default is latest.}
        missedThreshold: {$ref: "#/components/schemas/Duration"}
        overlap: {type: string, enum: [wait, skip, allow, replace], description: What happens when the job is due while it runs. The default is wait.}
        timeout: {$ref: "#/components/schemas/Duration"}
        attempts: {type: integer, description: "How often a failing run is tried, counting the first."}
        backoff: {$ref: "#/components/schemas/Duration"}
        maxBackoff: {$ref: "#/components/schemas/Duration"}
        atMostOnce: {type: boolean, description: A run whose node dies fails instead of starting again.}
        children: {type: array, items: {type: string}, description: Jobs that start when a run succeeds.}
        join: {type: boolean, description: "As a child, run once per flow, when all its parents in that flow have succeeded."}
        concurrency: {type: integer, description: "Runs at once in the whole cluster. Zero means 100 for requests, and no limit for other runs."}
        rate: {$ref: "#/components/schemas/Rate"}
        tenantConcurrency: {type: integer, description: "As concurrency, for each tenant's requests. Zero means no limit of its own."}
        tenantRate: {$ref: "#/components/schemas/Rate"}
        owner: {type: string, description: Who answers for the job.}
        channels: {type: array, items: {type: string}, description: "Where its alerts go: names of channels, or e-mail addresses."}
        expectedDuration: {$ref: "#/components/schemas/Duration"}
        app: {type: string, description: "If set, that app's workers run the job."}
        routing: {type: string, enum: [round, first, last, random, consistent-hash, least-frequently-used, least-recently-used, failover, busyover, broadcast], description: Which worker gets a run. The default is round.}
        block: {type: string, enum: [serial, discard, cover, parallel], description: What a worker does with a run of a job that it is running. The default is serial.}
        paused: {type: boolean, description: "If true, putting the job pauses it. Putting never resumes."}
        version: {type: integer, format: int64, description: "If given, the answer is 409 unless this is the stored version."}
        id: {type: integer, format: int32, readOnly: true}
        created: {type: string, format: date-time, readOnly: true}
        updated: {type: string, format: date-time, readOnly: true}
        next: {type: string, format: date-time, readOnly: true}
        groupPaused: {type: boolean, readOnly: true}
        running: {type: integer, readOnly: true}
        queued: {type: integer, readOnly: true}
        failures: {type: integer, readOnly: true, description: Failed runs since the last success.}
        failedRun: {type: integer, format: int64, readOnly: true, description: The failed run that ended last.}
        lastFailure: {type: string, format: date-time, readOnly: true}
        requests: {type: integer, readOnly: true, description: Requests that have yet to start.}
        nextRequest: {type: string, format: date-time, readOnly: true}
        endedTriggers: {type: array, items: {type: integer}, readOnly: true, description: The indexes of the triggers that have no time left.}

    Trigger:
      type: object
      description: "Has exactly one of cron, every, fixedDelay and at."
      properties:
        cron: {type: string}
        every: {$ref: "#/components/schemas/Duration"}
        fixedDelay: {$ref: "#/components/schemas/Duration"}
        at: {type: string, format: date-time}
        dialect: {type: string, enum: [unix, spring, quartz, robfig]}
        zone: {type: string, description: An IANA name or an offset such as GMT+8. The default is UTC.}
        startAt: {type: string, format: date-time}
        endAt: {type: string, format: date-time}
        limit: {type: integer, description: How many runs it starts.}
        priority: {type: integer, description: "Of runs due together, the highest starts first."}
        calendar: {type: string, description: A calendar whose times are left out.}
        ended: {type: boolean, writeOnly: true, description: "For a copy of a job that has run elsewhere. If the trigger is new here, its at does not run and its limit counts as used up."}

    Change:
      type: object
      required: [action]
      properties:
        job: {type: string}
        calendar: {type: string}
        action: {type: string, enum: [created, updated, unchanged, deleted]}
        version: {type: integer, format: int64}
        warning: {type: string, description: "Why nothing can run the job now, if so."}

    Preview:
      type: object
      required: [description, times]
      properties:
        description: {type: string}
        times: {type: array, items: {type: string, format: date-time}}

    Calendar:
      type: object
      properties:
        name: {type: string}
        dates: {type: array, items: {type: string}, example: ["2027-03-26", "12-25"]}
        weekdays: {type: array, items: {type: string}, example: [saturday, sunday]}
        monthDays: {type: array, items: {type: integer}}
        hours: {type: array, items: {type: string}, example: ["22:00-06:00"]}
        cron: {type: array, items: {type: string}, description: Expressions whose matches are left out.}

    State:
      type: string
      description: Only an attempt can be interrupted.
      enum: [queued, running, retrying, succeeded, failed, canceled, skipped, missed, interrupted]

    Run:
      type: object
      required: [id, job, handler, cause, planned, attempt, state, count]
      properties:
        id: {type: integer, format: int64}
        job: {type: string}
        app: {type: string}
        handler: {type: string}
        params: {type: string}
        cause: {type: string, enum: [trigger, manual, request, parent, rerun, backfill]}
        planned: {type: string, format: date-time}
        started: {type: string, format: date-time}
        ended: {type: string, format: date-time}
        attempt: {type: integer, description: "The latest, counted from 1; 0 if none has started."}
        state: {$ref: "#/components/schemas/State"}
        message: {type: string}
        node: {type: string}
        worker: {type: string}
        shards: {type: integer}
        count: {type: integer, description: "How many planned times it stands for: 1, unless missed or skipped."}
        retryAt: {type: string, format: date-time}
        canceling: {type: boolean}
        due: {type: string, format: date-time, description: "When it could first start, which lateness counts from."}
        parent: {type: integer, format: int64, description: The run whose end started it.}
        flow: {type: integer, format: int64, description: The root that it descends from; absent for a root.}
        rerunOf: {type: integer, format: int64, description: The run that this one repeats.}
        rerunAs: {type: integer, format: int64, description: The run that repeats this one.}
        tenant: {type: string, description: Of the request that it came from.}
        key: {type: string, description: Of the request that it came from.}
        stuck: {type: boolean, description: Its handler ignores the end of its context.}
        unserved: {type: boolean, description: It waits for a worker of its app.}
        warning: {type: string, description: "Only in the reply to runJob: why nothing can start the run now, if so."}

    Request:
      type: object
      properties:
        job: {type: string, description: May be left out; the path names it.}
        params: {type: string, description: The default is the job's own.}
        at: {type: string, format: date-time, description: The default is now.}
        key: {type: string, description: "Replaces a waiting request with the same key. Two with one key never run at once."}
        keepFirst: {type: boolean, description: "If a request with this key waits, keep that one and drop this."}
        tenant: {type: string, description: Whose work it is. A job's tenants take turns for its slots and its rate.}

    Waiting:
      type: object
      required: [due, holds, tenants]
      properties:
        due: {type: integer, description: "Runs, retries and requests that are due and have not started."}
        atLeast: {type: boolean, description: There are too many requests to count them all.}
        oldest: {type: string, format: date-time, description: When the first of them was due.}
        holds:
          type: object
          description: "Splits due by what holds it back: pause, rate, slots, overlap, key or worker."
          additionalProperties: {type: integer}
        tenants: {type: array, items: {$ref: "#/components/schemas/TenantLoad"}, description: "The ten with the most requests, due or not."}

    TenantLoad:
      type: object
      required: [tenant, requests, running]
      properties:
        tenant: {type: string}
        requests: {type: integer, description: That have yet to start.}
        running: {type: integer}

    Backfill:
      type: object
      required: [count, times]
      properties:
        count: {type: integer}
        times: {type: array, items: {type: string, format: date-time}, description: "The oldest first, in the job's zone."}

    Attempt:
      type: object
      required: [id, runId, jobId, job, number, shard, shards, node, started, state]
      properties:
        id: {type: integer, format: int64}
        runId: {type: integer, format: int64}
        jobId: {type: integer, format: int32}
        job: {type: string}
        app: {type: string}
        number: {type: integer, description: Counts from 1.}
        shard: {type: integer, description: Counts from 0.}
        shards: {type: integer}
        node: {type: string}
        worker: {type: string}
        started: {type: string, format: date-time}
        ended: {type: string, format: date-time}
        state: {$ref: "#/components/schemas/State"}
        message: {type: string}
        canceling: {type: boolean}

    Counts:
      type: object
      required: [jobs, paused, failing, running, queued]
      properties:
        jobs: {type: integer}
        paused: {type: integer}
        failing: {type: integer}
        running: {type: integer, description: "Runs, the retrying included."}
        queued: {type: integer}
        stuck: {type: integer, description: Running runs whose handlers were told to stop and have not.}
        requests: {type: integer}

    Bucket:
      type: object
      required: [start, succeeded, failed, canceled, skipped, missed, meanLateness, maxLateness]
      properties:
        start: {type: string, format: date-time}
        succeeded: {type: integer, format: int64}
        failed: {type: integer, format: int64}
        canceled: {type: integer, format: int64}
        skipped: {type: integer, format: int64}
        missed: {type: integer, format: int64}
        meanLateness: {$ref: "#/components/schemas/Duration"}
        maxLateness: {$ref: "#/components/schemas/Duration"}

    Node:
      type: object
      required: [name, started, seen, handlers, remote, draining, running]
      properties:
        name: {type: string}
        started: {type: string, format: date-time}
        seen: {type: string, format: date-time}
        handlers: {type: array, items: {type: string}}
        remote: {type: boolean, description: Whether it takes the jobs that have an app.}
        draining: {type: boolean}
        running: {type: integer}

    App:
      type: object
      required: [name, ownToken, workers]
      properties:
        name: {type: string}
        addresses: {type: array, items: {type: string}, description: "If any, the only workers that get runs."}
        ownToken: {type: boolean, description: "If false, it uses the shared worker token."}
        workers: {type: array, items: {$ref: "#/components/schemas/Worker"}}

    Channel:
      type: object
      required: [kind]
      properties:
        name: {type: string}
        kind: {type: string, enum: [slack, teams, dingtalk, feishu, wecom, email, webhook]}
        default: {type: boolean, description: "Whether it hears of the jobs that name no channel, nor does their app."}
        events:
          type: array
          description: With none, all of them.
          items: {type: string, enum: [run.failed, job.recovered, run.missed, run.stuck, run.slow, app.down, app.recovered]}
        url: {type: string, writeOnly: true, description: "The webhook's, or for email smtp://host:port or smtps://host:port."}
        secret: {type: string, writeOnly: true, description: "The signing key for webhook, dingtalk or feishu, or the password for email."}
        username: {type: string}
        from: {type: string}
        to: {type: array, maxItems: 50, items: {type: string}}
        anyAddress: {type: boolean, description: Whether it also mails the addresses that jobs and apps name as channels.}
        server: {type: string, readOnly: true, description: "The scheme, host and port of its URL."}
        hasSecret: {type: boolean, readOnly: true}
        waiting: {type: integer, readOnly: true, description: Alerts that have yet to arrive.}
        failing: {type: integer, readOnly: true, description: Those among them that have been tried.}
        deliveries: {type: array, readOnly: true, items: {$ref: "#/components/schemas/Delivery"}, description: "The last 20, and the last to each recipient. The latest is first."}

    Delivery:
      type: object
      required: [time, summary, alerts]
      properties:
        time: {type: string, format: date-time}
        summary: {type: string, description: The message's first alert.}
        alerts: {type: integer, description: How many it stood for.}
        address: {type: string, description: The recipient of a letter.}
        problem: {type: string, description: Absent if it arrived.}

    Worker:
      type: object
      required: [address, fixed, alive]
      properties:
        address: {type: string}
        fixed: {type: boolean}
        heartbeat: {type: string, format: date-time}
        alive: {type: boolean, description: Whether it gets runs.}
        problem: {type: string, description: Why it does not.}
        handlers: {type: array, items: {type: string}, description: 'Up to 200, from a Go worker.'}

    Log:
      type: object
      required: [lines, next, done]
      properties:
        lines: {type: array, items: {type: string}}
        next: {type: integer, description: The line to ask from next.}
        done: {type: boolean, description: "The attempt has ended, and there is no more."}
        endOnly: {type: boolean, description: "The worker could not give the log. The lines are its last 16 KiB, as stored with an attempt that did not succeed, whichever line was asked for."}

    User:
      type: object
      required: [role]
      properties:
        name: {type: string}
        role: {type: string, enum: [viewer, operator, admin]}
        allApps: {type: boolean}
        apps: {type: array, items: {type: string}, description: 'Unless allApps, the apps whose jobs the user sees. "" stands for jobs with no app.'}
        password: {type: string, writeOnly: true, minLength: 12, maxLength: 256, description: Needed for a new user. It ends the user's sessions.}

    AuditEntry:
      type: object
      required: [time, user, action, subject]
      properties:
        time: {type: string, format: date-time}
        user: {type: string}
        address: {type: string}
        action: {type: string}
        subject: {type: string}
        detail: {type: string}

    Error:
      type: object
      required: [error]
      properties:
        error: {type: string}
        fields: {type: array, items: {$ref: "#/components/schemas/FieldError"}}

    FieldError:
      type: object
      required: [field, problem]
      properties:
        job: {type: string}
        field: {type: string, example: "triggers[0].cron"}
        problem: {type: string}
