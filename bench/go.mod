module github.com/punctual/punctual/bench

go 1.26.0

require (
	github.com/go-co-op/gocron/v2 v2.23.2
	github.com/netresearch/go-cron v0.15.1
	github.com/reugn/go-quartz v0.15.2
	github.com/robfig/cron/v3 v3.0.1
	github.com/punctual/punctual v0.0.0
)

require (
	github.com/google/uuid v1.6.0 // indirect
	github.com/jonboulle/clockwork v0.5.0 // indirect
	golang.org/x/sys v0.50.0 // indirect
)

replace github.com/punctual/punctual => ..
