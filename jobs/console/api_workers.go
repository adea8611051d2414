package console

func apiApps(q *request) (any, error) {
	apps, err := q.apps(q.ctx)
	for i := range apps {
		apps[i].Workers = orEmpty(apps[i].Workers)
	}
	return listOf("apps", apps), err
}

func apiPutApp(q *request) (any, error) {
	var body struct {
		Addresses []string `json:"addresses"`
	}
	if err := q.readJSON(&body); err != nil {
		return nil, err
	}
	return nil, q.putApp(q.ctx, q.name(), body.Addresses)
}

func apiDeleteApp(q *request) (any, error) { return nil, q.deleteApp(q.ctx, q.name()) }

func apiRotateToken(q *request) (any, error) {
	token, err := q.rotateToken(q.ctx, q.name())
	return map[string]string{"token": token}, err
}

func apiLog(q *request) (any, error) {
	f := q.query()
	attempt, from := scalar[int64](f, "attempt"), f.natural("from")
	if err := f.err(); err != nil {
		return nil, err
	}
	page, err := q.log(q.ctx, q.id, attempt, from)
	page.Lines = orEmpty(page.Lines)
	return page, err
}
