-- `DS.Topics`.

local errors = require("tidewire.runtime.errors")
local handles = require("tidewire.runtime.handles")
local port = require("tidewire.runtime.port")
local serializer = require("tidewire.runtime.serializer")
local tasks = require("tidewire.runtime.tasks")

---@class tidewire.Subscription: tidewire.Registration
---@field topic string
---@field scope any
---@field method function
---@field onMissed? function

---A topic's subscriptions, in the order of their start.
---@class tidewire.Topic: { [integer]: tidewire.Subscription }
---@field handle integer
---@field byScope table<any, tidewire.Subscription>

local NO_SCOPE = {}

---@param scope any
---@return any
local function keyOf(scope)
  return scope == nil and NO_SCOPE or scope
end

---@param list tidewire.Topic
---@param topic string
---@param bytes? string Nil if values may have been missed.
local function deliver(list, topic, bytes)
  -- A listener may subscribe or unsubscribe, so a loop over several needs a copy.
  local count = #list
  local subscriptions = count > 1 and table.move(list, 1, count, 1, {}) or list
  for index = 1, count do
    local each = subscriptions[index]
    if rawequal(list.byScope[keyOf(each.scope)], each) then
      if bytes and index == count then
        handles.finishWith(nil, each.method, each.scope, serializer.deserialize(bytes), topic)
      elseif bytes then
        tasks.start(each.method, each.scope, serializer.deserialize(bytes), topic)
      elseif each.onMissed then
        tasks.start(each.onMissed, each.scope, topic)
      else
        port.log("warn", ("The room may have missed values of the topic %q"):format(topic))
      end
    end
  end
end

---@param host table<string, function> The internal calls of declaration.ts.
---@return table
return function(host)
  ---@type table<string, tidewire.Topic>
  local byTopic = {}

  ---@type tidewire.RegistrationKind
  local SUBSCRIPTION = {}

  function SUBSCRIPTION.start(subscription)
    local topic, key = subscription.topic, keyOf(subscription.scope)
    local list = byTopic[topic]
    if not list then
      list = { byScope = {} }
      list.handle = handles.keep(function(bytes)
        deliver(list, topic, bytes)
      end)
      byTopic[topic] = list
      host.listen(topic, list.handle)
    elseif list.byScope[key] then
      return false
    end
    list[#list + 1], list.byScope[key] = subscription, subscription
    return true
  end

  function SUBSCRIPTION.stop(subscription)
    local topic, key = subscription.topic, keyOf(subscription.scope)
    local list = byTopic[topic]
    if not (list and rawequal(list.byScope[key], subscription)) then
      return false
    end
    list.byScope[key] = nil
    for index = #list, 1, -1 do
      if rawequal(list[index], subscription) then
        table.remove(list, index)
        break
      end
    end
    if #list == 0 then
      byTopic[topic], handles.held[list.handle] = nil, nil
      host.ignore(topic)
    end
    return true
  end

  local topics = { REGISTRATION = SUBSCRIPTION }

  ---@param topic any
  ---@return string
  function topics.checkTopic(topic)
    local length = type(topic) == "string" and utf8.len(topic) or 0
    if length < 1 or length > 128 then
      errors.raise("a topic is a text of 1 to 128 characters")
    end
    return topic
  end

  ---@param topic string
  ---@param scope any
  ---@param method function
  ---@param options? { onMissed?: function }
  ---@return tidewire.Subscription
  function topics.subscribe(topic, scope, method, options)
    errors.checkKey(keyOf(scope))
    local onMissed = options and options.onMissed
    return { kind = SUBSCRIPTION, topic = topic, scope = scope, method = method, onMissed = onMissed }
  end

  ---@param topic string
  ---@param scope any
  function topics.unsubscribe(topic, scope)
    local subscription = byTopic[topic] and byTopic[topic].byScope[keyOf(scope)]
    if subscription then
      SUBSCRIPTION.stop(subscription)
    end
  end

  ---@param topic string
  ---@param value any
  ---@return boolean
  function topics.publish(topic, value)
    local bytes, problem = serializer.serialize(value, "value")
    if problem then
      errors.raise(problem)
    end
    return host.send(topic, bytes)
  end

  return topics
end
