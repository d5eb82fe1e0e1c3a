local xml = require("xml").tinyxml2

local document = xml.XMLDocument()
print(
  document:Parse('<shop><item price="3">sword</item><item price="40">shield</item><old><x/></old></shop>')
)
local shop = document:RootElement()
local item = shop:FirstChildElement("item")
while item do
  local status, price = item:QueryIntAttribute("price")
  print(("%s %d %d"):format(item:GetText(), status, price))
  item = item:NextSiblingElement("item")
  collectgarbage()
end

local added = document:NewElement("item")
added:SetAttribute("price", 1 << 40)
added:SetAttribute("rare", true)
added:SetText(2.5)
shop:InsertEndChild(added)
local inner = shop:FirstChildElement("old"):FirstChild()
shop:DeleteChild(inner:Parent())
assert(not pcall(inner.Value, inner))

local Visitor = xml.XMLVisitor:Extend()
function Visitor:VisitEnter(node)
  print(node:Value() or "document")
  return true
end
document:Accept(Visitor())

local printer = xml.XMLPrinter(nil, true)
document:Print(printer)
print(printer:CStr())
document:Clear()
assert(not pcall(added.Name, added))
