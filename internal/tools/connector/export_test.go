package connector

import "github.com/turnway/turnway/internal/store/db"

var Content = content

func (c *Credentials) DB() *db.DB { return c.db }
