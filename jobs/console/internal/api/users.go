package api

import (
	"cmp"
	"errors"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console/internal/account"
)

var userRoutes = []route{
	{"GET /users", account.Admin, listUsers},
	{"PUT /users/{name}", account.Admin, putUser},
	{"DELETE /users/{name}", account.Admin, deleteUser},
}

func listUsers(q *request) (any, error) {
	users, err := q.Users(q.Ctx)
	return listOf("users", users), err
}

func putUser(q *request) (any, error) {
	var body struct {
		account.User
		Password string `json:"password"`
	}
	if err := cmp.Or(q.readJSON(&body), q.nameFromPath(&body.Name)); err != nil {
		return nil, err
	}
	user, err := q.UpdateUser(q.Ctx, body.User, body.Password)
	if errors.Is(err, jobs.ErrNotFound) {
		return q.CreateUser(q.Ctx, body.User, body.Password)
	}
	return user, err
}

func deleteUser(q *request) (any, error) { return nil, q.DeleteUser(q.Ctx, q.Name()) }
