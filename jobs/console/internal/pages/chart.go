package pages

import (
	"encoding/json"
	"time"

	"github.com/punctual/punctual/jobs"
)

// chart is what charts.js draws.
type chart struct {
	Bars   bool     `json:"bars"` // stacked counts; else lines of milliseconds
	Times  []int64  `json:"times"`
	Labels []string `json:"labels"`
	Series []series `json:"series"`
}

type series struct {
	Name   string     `json:"name"`
	Colour string     `json:"colour"` // a variable of base.css
	Values []*float64 `json:"values"`
}

// JSON is the value of the data-chart attribute.
func (c chart) JSON() (string, error) {
	data, err := json.Marshal(c)
	return string(data), err
}

func newChart(buckets []jobs.Bucket, zone *time.Location) chart {
	var c chart
	for _, bucket := range buckets {
		c.Times = append(c.Times, bucket.Start.Unix())
		c.Labels = append(c.Labels, bucket.Start.In(zone).Format("Jan 2, 15:04 MST"))
	}
	return c
}

func newSeries(name, colour string, buckets []jobs.Bucket, value func(jobs.Bucket) *float64) series {
	s := series{Name: name, Colour: colour}
	for _, bucket := range buckets {
		s.Values = append(s.Values, value(bucket))
	}
	return s
}

// outcomeChart has failures at the foot, where their heights can be compared.
func outcomeChart(buckets []jobs.Bucket, zone *time.Location) chart {
	count := func(name, colour string, n func(jobs.Bucket) int64) series {
		return newSeries(name, colour, buckets, func(b jobs.Bucket) *float64 { return new(float64(n(b))) })
	}
	c := newChart(buckets, zone)
	c.Bars = true
	c.Series = []series{
		count("Failed", "bad-fill", func(b jobs.Bucket) int64 { return b.Failed }),
		count("Missed or skipped", "warn-fill", func(b jobs.Bucket) int64 { return b.Missed + b.Skipped }),
		count("Canceled", "idle-fill", func(b jobs.Bucket) int64 { return b.Canceled }),
		count("Succeeded", "good-fill", func(b jobs.Bucket) int64 { return b.Succeeded }),
	}
	return c
}

func latenessChart(buckets []jobs.Bucket, zone *time.Location) chart {
	late := func(name, colour string, d func(jobs.Bucket) jobs.Duration) series {
		return newSeries(name, colour, buckets, func(b jobs.Bucket) *float64 {
			if b.Succeeded+b.Failed+b.Canceled == 0 {
				return nil // nothing ran, which is not the same as on time
			}
			return new(float64(d(b)) / float64(time.Millisecond))
		})
	}
	c := newChart(buckets, zone)
	c.Series = []series{
		late("Worst", "idle-fill", func(b jobs.Bucket) jobs.Duration { return b.MaxLateness }),
		late("Average", "accent", func(b jobs.Bucket) jobs.Duration { return b.MeanLateness }),
	}
	return c
}
