variable "cidr" {
  type = string
}

variable "zones" {
  type = list(string)
}

resource "random_id" "network" {
  prefix      = "net-"
  byte_length = 4
}

resource "terraform_data" "subnet" {
  for_each = { for index, zone in var.zones : zone => cidrsubnet(var.cidr, 8, index) }

  input = {
    network = random_id.network.hex
    zone    = each.key
    cidr    = each.value
  }
}

output "id" {
  value = random_id.network.hex
}

output "subnets" {
  value = { for zone, subnet in terraform_data.subnet : zone => subnet.input.cidr }
}
