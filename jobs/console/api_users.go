package console

import (
	"cmp"
	"errors"

	"github.com/punctual/punctual/jobs"
)

func apiUsers(q *request) (any, error) {
	users, err := q.accounts.List(q.ctx)
	return listOf("users", users), err
}

func apiPutUser(q *request) (any, error) {
	var body struct {
		User
		Password string `json:"password"`
	}
	if err := cmp.Or(q.readJSON(&body), q.nameFromPath(&body.Name)); err != nil {
		return nil, err
	}
	user, err := q.updateUser(q.ctx, body.User, body.Password)
	if errors.Is(err, jobs.ErrNotFound) {
		return q.createUser(q.ctx, body.User, body.Password)
	}
	return user, err
}

func apiDeleteUser(q *request) (any, error) { return nil, q.deleteUser(q.ctx, q.name()) }

func apiAudit(q *request) (any, error) {
	f := q.query()
	limit := f.natural("limit")
	if err := f.err(); err != nil {
		return nil, err
	}
	return q.audit(q.ctx, f.Get("after"), limit)
}
