package keys

import "context"

// Users are those who hold a key of one account. A user exists in no other way.
type Users struct {
	names    map[string]bool
	hasAdmin bool
}

// Has reports whether the user holds a key.
func (u Users) Has(name string) bool { return u.names[name] }

// HasAdmin reports whether anyone holds an admin's key.
func (u Users) HasAdmin() bool { return u.hasAdmin }

// Users reads an account's users as they are now, from the database and the config file.
func (s *Store) Users(ctx context.Context, account string) (Users, error) {
	all, err := s.List(ctx, account)
	if err != nil {
		return Users{}, err
	}
	users := Users{names: map[string]bool{}}
	for _, key := range all {
		users.names[key.User] = true
		users.hasAdmin = users.hasAdmin || key.Admin
	}
	return users, nil
}
