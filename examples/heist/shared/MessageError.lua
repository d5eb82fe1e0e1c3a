-- Why the server may refuse a request. Both ends get this table as the global `MessageError`.
return {
  E_SUCCESS = 0,
  E_BAD_POINT = 1,
  E_BAD_TEXT = 2,
  E_TOO_FAST = 3,
}
