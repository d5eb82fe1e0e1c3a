-- Why the server may refuse a request. Both ends get this table as the global `MessageError`.
return {
  E_SUCCESS = 0,
  E_NO_SUCH_CELL = 1,
  E_ALREADY_YOURS = 2,
  E_NO_ENERGY = 3,
  E_ROUND_OVER = 4,
  E_BAD_TEXT = 5,
  E_TOO_FAST = 6,
}
