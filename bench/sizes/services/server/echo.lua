DS.Rooms:RegisterMessage(MessageEnum.E_PROFILE, nil, function(_, _, profile, reply)
  reply(0, MessageEnum.E_PROFILE, profile)
end)

DS.Http:RegisterRoute("POST", "/echo", nil, function(_, request)
  return 200, request.Body
end)
