package connector

import "github.com/turnway/turnway/internal/db"

var Content = content

func (c *Credentials) DB() *db.DB { return c.db }
