// Package model declares what durable jobs are made of: a [Job] with its triggers,
// a [Calendar], a [Request], and the [Run] and [Attempt] that come of them.
//
// Package jobs has all of these under the same names, so programs need not import
// this package. It stands apart so that every layer, from the API down to the SQL,
// can use the same declarations.
package model
