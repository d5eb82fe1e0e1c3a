return {
  E_SUCCESS = 0,
  E_NO_SUCH_HAT = 1,
  E_TOO_FEW_COINS = 2,
}
